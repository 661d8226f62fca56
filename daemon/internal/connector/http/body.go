package http

import (
	"errors"
	"io"
	"slices"
	"sync/atomic"
)

const (
	firstBodyBytes = 512
	// A body within smallBodyBytes is always taken, so that clients who stall in large ones cannot keep it out.
	smallBodyBytes = 64 << 10
)

var errMemory = errors.New("too many bodies are in memory")

// heldBody is a request's body, counted in the total of all that are in memory.
type heldBody struct {
	total *atomic.Int64
	data  []byte
}

// fill takes memory only as bytes arrive, so a slow client holds little.
func (b *heldBody) fill(from io.Reader) error {
	for {
		if before := cap(b.data); len(b.data) == before {
			b.data = slices.Grow(b.data, max(before/2, firstBodyBytes))
			if b.total.Add(int64(cap(b.data)-before)) > heldBytes && before > smallBodyBytes {
				return errMemory
			}
		}
		count, err := from.Read(b.data[len(b.data):cap(b.data)])
		if b.data = b.data[:len(b.data)+count]; errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (b *heldBody) release() { b.total.Add(-int64(cap(b.data))) }
