package socket

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"sync/atomic"
	"time"
)

const (
	// Only longLines connections at once may be more than longLineBytes into a line. The others are not read meanwhile.
	longLines     = 4
	longLineBytes = 256 << 10
	// stallTimeout is how long a connection may be silent within a long line while another waits for its turn.
	stallTimeout = 10 * time.Second
)

var errStalled = fmt.Errorf("it sent nothing for %s in the middle of a long line, while others were waiting to send theirs", stallTimeout)

// turns bounds the memory that unfinished lines take, which would otherwise be a whole message for each connection.
type turns struct {
	taken   chan struct{}
	waiting atomic.Int64
}

// turnTaker reads one connection.
type turnTaker struct {
	ctx        context.Context
	turns      *turns
	input      io.Reader
	connection io.Closer
	// unfinished counts the bytes since the last newline.
	unfinished int
	hasTurn    bool
}

func (t *turnTaker) Read(into []byte) (count int, err error) {
	if t.unfinished <= longLineBytes {
		t.release()
		count, err = t.input.Read(into)
	} else if err = t.take(); err == nil {
		count, err = t.readInTurn(into)
	}
	if end := bytes.LastIndexByte(into[:count], '\n'); end >= 0 {
		t.unfinished = count - end - 1
	} else {
		t.unfinished += count
	}
	return count, err
}

func (t *turnTaker) take() error {
	if t.hasTurn {
		return nil
	}
	t.turns.waiting.Add(1)
	defer t.turns.waiting.Add(-1)
	select {
	case t.turns.taken <- struct{}{}:
		t.hasTurn = true
		return nil
	case <-t.ctx.Done():
		return t.ctx.Err()
	}
}

func (t *turnTaker) release() {
	if t.hasTurn {
		<-t.turns.taken
		t.hasTurn = false
	}
}

func (t *turnTaker) readInTurn(into []byte) (int, error) {
	var returned, dropped atomic.Bool
	var check func()
	check = func() {
		switch {
		case returned.Load():
		case t.turns.waiting.Load() == 0:
			time.AfterFunc(time.Second, check)
		default:
			dropped.Store(true)
			_ = t.connection.Close()
		}
	}
	defer time.AfterFunc(stallTimeout, check).Stop()
	count, err := t.input.Read(into)
	if returned.Store(true); dropped.Load() {
		return count, errStalled
	}
	return count, err
}
