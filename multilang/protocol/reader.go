package protocol

import (
	"bytes"
	"fmt"
	"io"

	"rainband/multilang/component"
)

// Frame is one message, split by [component.CutTuples]. It is valid until the next read.
type Frame struct {
	Envelope []byte
	Tuples   component.Tuples
}

// Reader reads messages from a stream that may hold other text too.
type Reader struct {
	// Stray receives text that is no part of a message.
	Stray func(text []byte)
	// BeforeWait is called whenever the reader has used up what it has, and may block for more.
	BeforeWait func()

	source io.Reader
	limit  int
	buffer []byte
	// block is where the current message may start, line is where the current line starts, and
	// searched is how far that line is known to have no end.
	block, line, searched int
	// cluttered says that the block holds a line that no message could.
	cluttered bool
	frame     Frame
}

const readSize = 128 << 10

// NewReader returns a reader that refuses a message of more than limit bytes.
func NewReader(source io.Reader, limit int) *Reader {
	return &Reader{
		Stray: func([]byte) {}, BeforeWait: func() {},
		source: source, limit: limit, buffer: make([]byte, 0, readSize),
	}
}

// Next returns the next message. Any error is final; io.EOF is the stream's end.
func (r *Reader) Next() (*Frame, error) {
	for {
		length := bytes.IndexByte(r.buffer[r.searched:], '\n')
		if length < 0 {
			if err := r.fill(); err != nil {
				return nil, err
			}
			continue
		}
		start, end := r.line, r.searched+length
		line := bytes.TrimSuffix(r.buffer[start:end], []byte("\r"))
		block := r.buffer[r.block:start]
		r.line, r.searched = end+1, end+1
		switch {
		case len(block) > r.limit:
			return nil, r.tooLong(len(block))
		case len(block) == 0 && bytes.IndexByte(line, '{') < 0 && !bytes.Contains(line, []byte(`"command"`)):
			r.closeBlock()
			r.stray(line)
		case string(line) == "end":
			r.closeBlock()
			if found, err := r.extract(block); found || err != nil {
				return &r.frame, err
			}
		case r.endsBeside(block, line):
			r.closeBlock()
			return &r.frame, nil
		}
	}
}

func (r *Reader) closeBlock() { r.block, r.cluttered = r.line, false }

func (r *Reader) stray(text []byte) {
	for line := range bytes.Lines(text) {
		if line = bytes.TrimSpace(line); len(line) > 0 {
			r.Stray(line)
		}
	}
}

func (r *Reader) tooLong(size int) error {
	return fmt.Errorf("a message of at least %d bytes is over the limit of %d (rainband.message.max.bytes)", size, r.limit)
}

func (r *Reader) fill() error {
	pending := r.buffer[r.block:]
	if len(pending) > r.limit+len(Terminator) {
		return r.tooLong(len(pending))
	}
	switch room := cap(r.buffer) - len(pending); {
	case room < readSize/2:
		r.buffer = append(make([]byte, 0, 2*cap(r.buffer)), pending...)
	case len(pending) == 0 && room > 32*readSize:
		r.buffer, r.frame = make([]byte, 0, readSize), Frame{}
	case r.block > 0:
		r.buffer = append(r.buffer[:0], pending...)
	}
	r.block, r.line, r.searched = 0, r.line-r.block, len(r.buffer)
	r.BeforeWait()
	count, err := r.source.Read(r.buffer[len(r.buffer):cap(r.buffer)])
	r.buffer = r.buffer[:len(r.buffer)+count]
	if count > 0 {
		return nil
	}
	if err != nil {
		r.stray(r.buffer)
	}
	return err
}

// cut reads the object at the start of text into the frame, and returns its size or -1.
func (r *Reader) cut(text []byte) (size int) {
	r.frame.Tuples.Reset()
	r.frame.Envelope, size = component.CutTuples(text, r.frame.Envelope[:0], &r.frame.Tuples)
	return size
}

// isWhole reports whether text is one object and nothing else, and leaves it in the frame.
func (r *Reader) isWhole(text []byte) bool {
	text = bytes.TrimSpace(text)
	return r.cut(text) == len(text)
}
