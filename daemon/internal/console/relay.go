package console

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"sync"

	"rainband/daemon/internal/terminal"
)

const relayBuffer = 64 << 10

// relay puts a pipe in the place of os.Stdout.
type relay struct {
	finish, close func()
}

// startRelay runs forward on what is written to os.Stdout. Once it returns, writers see a broken pipe.
func startRelay(forward func(stdout *os.File, source *bufio.Reader)) (*relay, error) {
	source, sink, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	stdout, finished := os.Stdout, make(chan struct{})
	os.Stdout = sink
	r := &relay{
		finish: sync.OnceFunc(func() { close(finished) }),
		close: sync.OnceFunc(func() {
			os.Stdout = stdout
			_ = sink.Close()
			<-finished
		}),
	}
	go func() {
		defer r.finish()
		defer source.Close()
		forward(stdout, bufio.NewReaderSize(source, relayBuffer))
	}()
	return r, nil
}

func isPipe(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && info.Mode()&(os.ModeNamedPipe|os.ModeSocket) != 0
}

// copyAbovePanel shows whole lines on the terminal, with their control characters spelt out.
func (c *Console) copyAbovePanel(stdout *os.File, source *bufio.Reader) {
	var lines []byte
	for {
		line, err := source.ReadBytes('\n')
		lines = append(lines, line...)
		if waiting, _ := source.Peek(source.Buffered()); !bytes.Contains(waiting, []byte("\n")) {
			c.write(stdout, terminal.JSON(string(lines)))
			lines = lines[:0]
		}
		if err != nil {
			return
		}
	}
}

// copyInPlaceOfPanel removes the panel before the first result, since the program that reads the
// pipe may print on the same terminal at any time from then on.
func (c *Console) copyInPlaceOfPanel(stdout *os.File, source *bufio.Reader) {
	if _, err := source.Peek(1); err == nil {
		c.removePanel()
		_, _ = io.Copy(stdout, source) // the writers learn of a failure when the pipe closes
	}
}
