package drpc

import (
	"context"
	"net"
	"sync"

	"rainband/daemon/internal/gate"
	"rainband/multilang/formats"
)

// session is the broker's side of one worker's connection.
type session struct {
	*Conn
	broker *Broker
}

// ServeWorkers accepts spouts and bolts until ctx ends, and closes the listener.
func (b *Broker) ServeWorkers(ctx context.Context, listener net.Listener) error {
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	for {
		conn, err := listener.Accept()
		if ctx.Err() != nil {
			return nil //nolint:nilerr // the listener was closed on purpose
		}
		if err != nil {
			return err
		}
		go b.serve(ctx, conn)
	}
}

// LocalDialer returns a dialer that reaches this broker inside the process, whatever the address.
func (b *Broker) LocalDialer(ctx context.Context) Dialer {
	return func(context.Context, string) (net.Conn, error) {
		ours, theirs := net.Pipe()
		go b.serve(ctx, ours)
		return theirs, nil
	}
}

func (b *Broker) serve(ctx context.Context, conn net.Conn) {
	s := &session{newConn(conn), b}
	defer s.Close()
	defer context.AfterFunc(ctx, s.Close)()
	hello, err := s.awaitHello()
	if err == nil && gate.Admit(conn) != nil {
		return
	}
	var served *function
	if err == nil && hello.Text != "" {
		served = b.join(hello.Text)
		defer b.leave(served, s)
	}
	if s.Send(Message{Kind: Hello, Version: formats.DRPC.Version}) == nil && err == nil {
		s.listen(served)
	}
}

func (s *session) listen(served *function) {
	var feeder sync.WaitGroup
	var paused chan struct{} // nil while paused
	pause := func() {
		if paused != nil {
			close(paused)
			paused = nil
		}
	}
	defer func() { pause(); s.Close(); feeder.Wait() }()
	for {
		message, err := s.Receive()
		switch {
		case err != nil:
			return
		case message.Kind == Result:
			s.broker.end(message.ID, outcome{result: message.Text})
		case message.Kind == Failure:
			s.broker.end(message.ID, outcome{err: failed("%s", message.Text)})
		case message.Kind == Sync && s.Send(message) != nil:
			return
		case message.Kind == Pause:
			pause()
		case message.Kind == Resume && served != nil && paused == nil:
			until := make(chan struct{})
			paused = until
			feeder.Go(func() { s.feed(served, until) })
		}
	}
}

// feed sends calls to a spout. Go serves a channel's readers in turn, which spreads calls over the tasks.
func (s *session) feed(served *function, until <-chan struct{}) {
	for {
		select {
		case <-until:
			return
		case c := <-served.waiting:
			if s.broker.take(c, s) && s.Send(Message{Kind: Request, ID: c.id, Text: c.args}) != nil {
				s.Close()
				return
			}
		}
	}
}
