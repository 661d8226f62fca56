package socket

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"time"

	"rainband/daemon/internal/connector/listen"
	"rainband/daemon/internal/gate"
	"rainband/shell-adapters/spool"
)

// requestLineBytes is how much of a first line is looked at.
const requestLineBytes = 16 << 10

var (
	errToken   = errors.New("its first line is not the token")
	errBrowser = errors.New("it speaks HTTP or a binary protocol, as a web page could make a browser do; the `http` spout takes HTTP")
)

type server struct {
	*spout
	port  *listen.Port
	turns turns
}

func (s *server) run(ctx context.Context, arrivals chan<- spool.Arrival) error {
	context.AfterFunc(ctx, func() { _ = s.port.Close() })
	var serving sync.WaitGroup
	defer serving.Wait()
	for {
		connection, err := s.port.Accept()
		if err != nil {
			return nil //nolint:nilerr // the port fails only once it is closed
		}
		serving.Go(func() {
			defer endWith(ctx, connection)()
			err := s.serve(ctx, connection, arrivals)
			if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, net.ErrClosed) && ctx.Err() == nil {
				s.port.Log.Warn(fmt.Sprintf("dropped the connection from %s: %v", connection.RemoteAddr(), err))
			}
		})
	}
}

// serve never takes a place back from a sender, and makes one wait rather than refuse it: neither could be told which
// of its lines were lost.
func (s *server) serve(ctx context.Context, connection net.Conn, arrivals chan<- spool.Arrival) (err error) {
	buffered := bufio.NewReaderSize(connection, requestLineBytes)
	var input io.Reader = buffered
	if s.port.HasToken() {
		err = s.readToken(connection, buffered)
	} else {
		input, err = refuseBrowsers(buffered)
	}
	if err == nil {
		err = gate.Await(ctx, connection)
	}
	if err != nil {
		return err
	}
	reader := &turnTaker{ctx: ctx, turns: &s.turns, input: input, connection: connection}
	defer reader.release()
	return s.send(connection.RemoteAddr().String(), reader, arrivals)
}

func (s *server) readToken(connection net.Conn, input *bufio.Reader) error {
	impatient := time.AfterFunc(gate.GreetingTimeout, func() { _ = connection.Close() })
	defer impatient.Stop()
	line, err := input.ReadSlice('\n')
	if err != nil && len(line) == 0 {
		return err
	}
	if !s.port.Accepts(strings.TrimRight(string(line), "\r\n")) {
		return errToken
	}
	return nil
}

// refuseBrowsers returns all of the input, unless it starts as a browser's would: any page can make one
// send a request, with a body of the page's choosing, to a port on loopback.
func refuseBrowsers(input *bufio.Reader) (io.Reader, error) {
	first, err := input.Peek(1)
	if err != nil {
		return nil, err
	}
	if first[0] < ' ' && !bytes.ContainsAny(first, "\t\r\n\x1b") { // TLS or STUN
		return nil, errBrowser
	}
	line, err := input.ReadSlice('\n')
	cut := errors.Is(err, bufio.ErrBufferFull)
	if err != nil && !cut && !errors.Is(err, io.EOF) {
		return nil, err
	}
	line = bytes.Clone(line)
	if method, _, found := bytes.Cut(line, []byte(" /")); found && isMethod(string(method)) {
		if cut || bytes.HasSuffix(line, []byte(" HTTP/1.1\r\n")) && isHeaderNext(input) {
			return nil, errBrowser
		}
	}
	return io.MultiReader(bytes.NewReader(line), input), nil
}

// isMethod knows those that a page can use without the server's consent.
func isMethod(word string) bool {
	return word == "GET" || word == "HEAD" || word == "POST" || word == "OPTIONS" || word == "PUT"
}

// isHeaderNext tells a request from a log of request lines.
func isHeaderNext(input *bufio.Reader) bool {
	for size := 1; ; size++ {
		next, err := input.Peek(size)
		if err != nil || next[size-1] <= ' ' {
			return false
		}
		if next[size-1] == ':' {
			return true
		}
	}
}
