package file

import (
	"context"
	"fmt"
	"os"
	"sync"

	"rainband/multilang/component"
	"rainband/shell-adapters/lines"
	"rainband/shell-adapters/spool"
)

// stream is stdin, a named pipe or a device. A read from one cannot be taken back, so its reader
// belongs to the process, and each life of the task takes over where the last stopped.
type stream struct {
	component string
	chunks    chan lines.Chunk
}

// streams maps a path to its *stream.
var streams sync.Map

func openStream(path string, task *component.Task, out component.SpoutOutput) (input, error) {
	if task.Index > 0 {
		return nothing{}, nil
	}
	name := path
	if path == stdinPath {
		name = "stdin"
	}
	entry, known := streams.LoadOrStore(path, &stream{component: task.Component, chunks: make(chan lines.Chunk)})
	shared, _ := entry.(*stream)
	if shared.component != task.Component {
		return nil, unreadable(name, fmt.Errorf("the spout %q reads it too, and each would get only some lines", shared.component))
	}
	if !known {
		go func() {
			if err := shared.read(path, task.MaxMessageBytes); err != nil {
				shared.chunks <- lines.Chunk{Err: unreadable(name, err)}
			}
			close(shared.chunks)
		}()
	}
	feed, err := spool.NewFeed(task, out, spool.Source{
		Name: name, Chunks: shared.chunks,
		Decode: func(into *component.Tuples, line []byte) error { return into.AppendText(line) },
	})
	if err != nil {
		return nil, err
	}
	return feed, nil
}

func (s *stream) read(path string, limit int) (err error) {
	file := os.Stdin
	if path != stdinPath {
		if file, err = os.Open(path); err != nil { // waits for a writer
			return err
		}
		defer func() { _ = file.Close() }()
	}
	return lines.NewReader(file, limit).Send(context.Background(), s.chunks)
}

// nothing is the input of every task but the first, since a stream can have only one reader.
type nothing struct{}

func (nothing) Next(component.Request) (bool, error) { return true, nil }
func (nothing) Close() error                         { return nil }
