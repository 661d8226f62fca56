// Package socket is the built-in `socket`: a spout that reads lines from TCP connections.
package socket

import (
	"context"
	"errors"
	"io"
	"net"
	"slices"
	"time"

	"rainband/daemon/internal/connector"
	"rainband/daemon/internal/connector/listen"
	"rainband/multilang/component"
	"rainband/shell-adapters/lines"
	"rainband/shell-adapters/spool"
)

const (
	readAhead = 8
	// lastCall is how long a connection is still read once the spout is stopping.
	lastCall = 100 * time.Millisecond
)

// Builtins declares the spout.
func Builtins() []component.Builtin {
	connect := component.Option{Name: "connect", Type: component.Text, Help: "`HOST:PORT` of a server to read from, in place of `listen`."}
	return []component.Builtin{{
		Name:      "socket",
		Help:      "Emits each line that arrives over TCP.",
		Options:   slices.Concat(listen.Options(false), []component.Option{connect}, connector.FormatOptions()),
		Fields:    connector.Fields,
		Check:     check,
		Resumable: connector.AlwaysResumable,
		Pinned:    "it spools what arrives",
		OneTask:   listen.OneTask,
		NewSpout:  func(with component.Options) component.Spout { return &spout{with: with} },
	}}
}

func check(with component.Options) error {
	connect := with.Text("connect")
	switch {
	case (with.Text("listen") == "") == (connect == ""):
		return errors.New("it needs either listen or connect; add with: {listen: 9000}")
	case connect == "":
		return listen.Check(with)
	case with.Text("token")+with.Text("tls_cert")+with.Text("tls_key") != "" || with.Bool("anonymous"):
		return errors.New("token, anonymous, tls_cert and tls_key are for listen")
	case connector.FromEnvironment(connect):
		return nil
	}
	_, err := listen.Address(connect)
	return err
}

type spout struct {
	spool.Feed
	with component.Options
	task *component.Task
}

func (s *spout) Open(ctx context.Context, task *component.Task, out component.SpoutOutput) (component.SpoutTraits, error) {
	s.task = task
	if err := check(s.with); err != nil {
		return component.SpoutTraits{}, component.FatalError{Err: err}
	}
	return s.Begin(ctx, task, out, spool.Source{ReadAhead: readAhead, Start: func() (spool.Run, error) {
		if s.with.Text("connect") != "" {
			return s.keepConnected, nil
		}
		port, err := listen.Open(ctx, task, s.with)
		return (&server{spout: s, port: port, turns: turns{taken: make(chan struct{}, longLines)}}).run, err
	}})
}

// send emits the lines of one connection. A last line without a newline counts only if the peer closed in good order.
func (s *spout) send(name string, input io.Reader, arrivals chan<- spool.Arrival) error {
	reader := lines.NewReader(input, s.task.MaxMessageBytes)
	return spool.Send(name, reader, connector.NewDecoder(s.task, s.with).Decode, arrivals)
}

// endWith makes a connection's reads fail soon after ctx ends. The result closes it.
func endWith(ctx context.Context, connection net.Conn) (closeIt func()) {
	release := context.AfterFunc(ctx, func() { _ = connection.SetDeadline(time.Now().Add(lastCall)) })
	return func() {
		release()
		_ = connection.Close()
	}
}
