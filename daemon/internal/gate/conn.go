package gate

import (
	"context"
	"crypto/tls"
	"net"
	"sync/atomic"
	"time"
)

var start = time.Now()

// now is a monotonic time that is never 0.
func now() int64 { return int64(time.Since(start)) + 1 }

// conn is a connection that holds a place.
type conn struct {
	net.Conn
	gate *Gate
	// pool and gone are guarded by the gate's mu.
	pool *pool
	gone bool

	admitted atomic.Bool
	// work counts what the server is doing for the client. At 0, it has been waiting since rested.
	work   atomic.Int32
	rested atomic.Int64
	// answering marks a connection whose writes are timed. writing is when the one under way began.
	answering atomic.Bool
	writing   atomic.Int64
}

// Admit gives a connection from a [Gate] a place until it is closed, or says why there is none.
func Admit(accepted net.Conn) error {
	c := unwrap(accepted)
	if c == nil {
		return nil
	}
	c.work.Add(1)
	_, err := c.gate.admit(c)
	if err != nil {
		c.gate.Log.Warn("refused a connection: " + err.Error())
	}
	return err
}

// Await is Admit for a client that cannot be told of a refusal. It waits for a place, until ctx ends.
func Await(ctx context.Context, accepted net.Conn) error {
	c := unwrap(accepted)
	c.work.Add(1)
	vacancy, err := c.gate.admit(c)
	if err != nil {
		c.gate.Log.Warn("a connection must wait: " + err.Error())
	}
	for err != nil {
		select {
		case <-vacancy:
		case <-ctx.Done():
			return ctx.Err()
		}
		vacancy, err = c.gate.admit(c)
	}
	return nil
}

// unwrap returns nil for a connection that came through no gate, such as one inside the process.
func unwrap(accepted net.Conn) *conn {
	if secure, isTLS := accepted.(*tls.Conn); isTLS {
		accepted = secure.NetConn()
	}
	c, _ := accepted.(*conn)
	return c
}

func (c *conn) rest() { c.rested.Store(now()) }

func (c *conn) waitingSince() (since int64, waiting bool) {
	if began := c.writing.Load(); began != 0 {
		return began, true
	}
	waiting = c.work.Load() <= 0
	return c.rested.Load(), waiting
}

// moveTo needs the gate's mu. A move to no pool is final.
func (c *conn) moveTo(into *pool) {
	if c.pool != nil {
		c.pool.remove(c)
	}
	if c.pool, c.gone = into, into == nil; into != nil {
		into.conns[c] = struct{}{}
	}
}

func (c *conn) Write(data []byte) (int, error) {
	if c.answering.Load() {
		c.writing.Store(now())
		defer c.writing.Store(0)
	}
	return c.Conn.Write(data)
}

func (c *conn) Close() error {
	c.gate.mu.Lock()
	c.moveTo(nil)
	c.gate.mu.Unlock()
	return c.Conn.Close()
}

// CloseWrite lets net/http deliver a refusal to a client that is still sending.
func (c *conn) CloseWrite() error {
	if tcp, isTCP := c.Conn.(*net.TCPConn); isTCP {
		return tcp.CloseWrite()
	}
	return nil
}

// reset closes so that the client's next write fails. After an orderly close, that write would seem to succeed.
func (c *conn) reset() {
	if tcp, isTCP := c.Conn.(*net.TCPConn); isTCP {
		_ = tcp.SetLinger(0)
	}
	_ = c.Close()
}
