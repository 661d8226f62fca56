package file

import (
	"bufio"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"os"
	"sync"

	"rainband/multilang/component"
	"rainband/shell-adapters/spool"
)

// streamReaders maps the path of each stream to the spout that reads it.
var streamReaders sync.Map

// openStream reads stdin, a named pipe or a device, in the first task alone.
func openStream(ctx context.Context, path string, task *component.Task, out component.SpoutOutput, with component.Options) (input, error) {
	name := path
	if path == stdinPath {
		name = "stdin"
	}
	if reader, _ := streamReaders.LoadOrStore(path, task.Component); reader != task.Component {
		return nil, unreadable(name, fmt.Errorf("the spout %q reads it too, and each would get only some lines", reader))
	}
	run := func(_ context.Context, arrivals chan<- spool.Arrival) error {
		if task.Index > 0 {
			return nil
		}
		if err := sendStream(path, name, task, with, arrivals); err != nil {
			return unreadable(name, err)
		}
		return nil
	}
	feed := &spool.Feed{}
	_, err := feed.Begin(ctx, task, out, spool.Source{Start: func() (spool.Run, error) { return run, nil }, Lasting: true})
	return feed, err
}

func sendStream(path, name string, task *component.Task, with component.Options, arrivals chan<- spool.Arrival) (err error) {
	file := os.Stdin
	if path != stdinPath {
		mode := os.O_RDONLY // which waits for a writer
		if with.Bool("follow") {
			mode = os.O_RDWR // so that a named pipe outlasts its writers
		}
		if file, err = os.OpenFile(path, mode, 0); err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
	}
	content, err := unzipStream(file)
	if err != nil {
		return err
	}
	source := newRecords(task, with, decodeText(with, content), &cursor{})
	return spool.Send(name, source, source.decode, arrivals)
}

func unzipStream(file io.Reader) (io.Reader, error) {
	buffered := bufio.NewReader(file)
	for size := 1; size <= len(gzipMagic); size++ { // a byte at a time, since a first line may be that short
		if start, _ := buffered.Peek(size); string(start) != gzipMagic[:size] {
			return buffered, nil
		}
	}
	return gzip.NewReader(buffered)
}
