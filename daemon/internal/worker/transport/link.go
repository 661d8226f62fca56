package transport

import (
	"bufio"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"github.com/go-zeromq/zmq4"
	"github.com/go-zeromq/zmq4/security/null"
)

const (
	tlsRecordBytes    = 16 << 10
	socketBufferBytes = 128 << 10
)

// link is one connection. From the top it is ZeroMQ, a guard on frame headers, TLS, and a socket.
// Until admit or coalesce is called it has no buffers, and takes only short frames.
type link struct {
	pushes bool
	zmtp   *zmq4.Conn
	plain  *plainConn
	secure *tls.Conn
	socket *socket
}

func newLink(conn net.Conn, secure func(net.Conn) *tls.Conn) *link {
	l := &link{socket: &socket{Conn: conn, in: conn}}
	l.secure = secure(l.socket)
	l.plain = &plainConn{Conn: l.secure, guard: newGuard(l.secure)}
	return l
}

// open makes ZeroMQ's handshake, on which zmq4 panics if the other side sends a malformed one.
func (l *link) open(pushes, server bool) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("a malformed ZeroMQ handshake: %v", fault)
		}
	}()
	kind := zmq4.Pull
	if l.pushes = pushes; pushes {
		kind = zmq4.Push
	}
	l.zmtp, err = zmq4.Open(l.plain, null.Security(), kind, nil, server, nil)
	return err
}

// admit readies a PULL link for frames. It fails once the peer has been silent for the timeout.
func (l *link) admit(maxFrameBytes int, timeout time.Duration) {
	l.plain.guard.limit = maxFrameBytes
	l.socket.in = bufio.NewReaderSize(patientReader{l.socket.Conn, timeout}, socketBufferBytes)
}

// coalesce readies a PUSH link for frames. Short frames then share a TLS record, and records share a
// system call. Long frames pass the first buffer by, and are not copied into it.
func (l *link) coalesce() {
	l.plain.out = bufio.NewWriterSize(l.secure, tlsRecordBytes)
	l.socket.out = bufio.NewWriterSize(l.socket.Conn, socketBufferBytes)
}

func (l *link) flush() error {
	if err := l.plain.out.Flush(); err != nil {
		return err
	}
	return l.socket.flush()
}

// close skips the farewell of TLS, which could block on a frozen peer. A nil link has nothing to close.
func (l *link) close() {
	if l != nil {
		_ = l.socket.Close()
	}
}

// plainConn is what zmq4 reads and writes.
type plainConn struct {
	net.Conn
	guard *guard
	out   *bufio.Writer
}

func (c *plainConn) Read(into []byte) (int, error) { return c.guard.Read(into) }

func (c *plainConn) Write(data []byte) (int, error) {
	if c.out == nil {
		return c.Conn.Write(data)
	}
	return c.out.Write(data)
}

// socket is what TLS reads and writes.
type socket struct {
	net.Conn
	in io.Reader

	mu  sync.Mutex // guards out, since TLS may write an alert from the goroutine that reads
	out *bufio.Writer
}

func (s *socket) Read(into []byte) (int, error) { return s.in.Read(into) }

func (s *socket) Write(data []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.out == nil {
		return s.Conn.Write(data)
	}
	return s.out.Write(data)
}

func (s *socket) flush() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.out.Flush()
}

// patientReader allows each read the whole timeout, so a slow network is not taken for a dead peer.
// The deadline also covers the answers to pings, which the reading goroutine writes.
type patientReader struct {
	conn    net.Conn
	timeout time.Duration
}

func (r patientReader) Read(into []byte) (int, error) {
	if err := r.conn.SetDeadline(time.Now().Add(r.timeout)); err != nil {
		return 0, err
	}
	return r.conn.Read(into)
}
