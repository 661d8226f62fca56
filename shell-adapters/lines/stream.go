package lines

import (
	"context"
	"errors"
	"io"
)

// Chunk is the lines that arrived together, or the fault that ended a stream.
type Chunk struct {
	Lines []Line
	Err   error
}

// Send delivers lines as soon as they arrive, until the input or ctx ends. It reads at most one
// chunk ahead of the receiver, so a slow receiver holds the writer back.
func (r *Reader) Send(ctx context.Context, chunks chan<- Chunk) error {
	for {
		lines, err := r.readChunk()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		select {
		case chunks <- Chunk{Lines: lines}:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// readChunk waits for one line, and adds those that are buffered behind it.
func (r *Reader) readChunk() ([]Line, error) {
	var lines []Line
	var texts []byte
	for len(lines) == 0 || r.Ready() {
		line, err := r.Next()
		if err != nil {
			return nil, err
		}
		if texts == nil {
			texts = make([]byte, 0, len(line.Text)+r.input.Buffered())
		}
		texts = append(texts, line.Text...)
		line.Text = texts[len(texts)-len(line.Text):]
		lines = append(lines, line)
	}
	return lines, nil
}
