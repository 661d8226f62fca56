package drpc

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

	"rainband/daemon/internal/drpc"
	"rainband/multilang/component"
)

const (
	turnWait    = 50 * time.Millisecond
	redialPause = 250 * time.Millisecond
	turnBytes   = 256 << 10
)

type spout struct {
	dial     drpc.Dialer
	function string
	out      component.SpoutOutput
	stop     context.CancelFunc
	readers  sync.WaitGroup
	calls    chan drpc.Message // with the request's full name as ID

	mu     sync.Mutex
	conns  []*drpc.Conn // nil where a broker is out of reach
	active bool
}

// Open needs one broker to answer. The others are tried again for as long as the spout lives.
func (s *spout) Open(ctx context.Context, task *component.Task, out component.SpoutOutput) (component.SpoutTraits, error) {
	// Under exactly-once no failure reaches a spout, but an ack says that all work on the call is over.
	traits := component.SpoutTraits{Fails: true, Acks: task.ExactlyOnce, Resumable: task.ExactlyOnce}
	addresses, err := servers(task, s.dial)
	if err != nil {
		return traits, err
	}
	s.out, s.calls, s.conns = out, make(chan drpc.Message, 64), make([]*drpc.Conn, len(addresses))
	var problems []error
	for i, address := range addresses {
		if s.conns[i], err = drpc.Connect(ctx, s.dial, address, s.function); err != nil {
			problems = append(problems, err)
		}
	}
	if len(problems) == len(addresses) {
		return traits, errors.Join(problems...)
	}
	ctx, s.stop = context.WithCancel(ctx)
	for i, conn := range s.conns {
		s.readers.Go(func() { s.stayConnected(ctx, i, addresses[i], conn) })
	}
	return traits, nil
}

func (s *spout) stayConnected(ctx context.Context, server int, address string, conn *drpc.Conn) {
	for reported := false; ; {
		var err error
		if conn == nil {
			conn, err = drpc.Connect(ctx, s.dial, address, s.function)
		}
		if err == nil {
			reported = false
			err = fmt.Errorf("lost the DRPC daemon at %s: %w", address, s.read(ctx, server, conn))
			conn = nil
		}
		if !reported && ctx.Err() == nil {
			s.out.Error(err)
			reported = true
		}
		select {
		case <-time.After(redialPause):
		case <-ctx.Done():
			return
		}
	}
}

func (s *spout) read(ctx context.Context, server int, conn *drpc.Conn) error {
	defer conn.Close()
	defer context.AfterFunc(ctx, conn.Close)()
	s.mu.Lock()
	s.conns[server] = conn
	s.tell(server, flowControl(s.active))
	s.mu.Unlock()
	for {
		call, err := conn.Receive()
		if err != nil {
			return err
		}
		call.ID = strconv.Itoa(server) + ":" + call.ID
		select {
		case s.calls <- call:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// tell needs s.mu. A broker that misses a message has lost the connection, and so fails its calls itself.
func (s *spout) tell(server int, message drpc.Message) {
	if conn := s.conns[server]; conn != nil && conn.Send(message) != nil {
		conn.Close()
	}
}

func flowControl(active bool) drpc.Message {
	if active {
		return drpc.Message{Kind: drpc.Resume}
	}
	return drpc.Message{Kind: drpc.Pause}
}

func (s *spout) SetActive(active bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.active = active
	for server := range s.conns {
		s.tell(server, flowControl(active))
	}
	return nil
}

func (s *spout) Next(request component.Request) (bool, error) {
	s.fail(request.Fails, "a bolt failed on the call; see the topology's errors")
	s.fail(request.Acks, "the topology gave no result; see its errors")
	if request.Max == 0 {
		return false, nil
	}
	var call drpc.Message
	component.Idle(s.out, true)
	select {
	case call = <-s.calls:
		component.Idle(s.out, false)
	case <-time.After(turnWait):
		component.Idle(s.out, false)
		return false, nil
	}
	var emission component.Emission
	var ids []component.RecordID
	for {
		if err := emission.Tuples.AppendText([]byte(call.ID), []byte(call.Text)); err != nil {
			return false, err
		}
		ids = append(ids, emission.Tuples.At(len(ids)).Values(nil)[0])
		if len(s.calls) == 0 || len(ids) == request.Max || emission.Tuples.Size() >= turnBytes {
			s.out.Emit(emission, ids)
			return false, nil
		}
		call = <-s.calls
	}
}

// fail ends calls, unless they already have a result.
func (s *spout) fail(ids []component.RecordID, cause string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, request := range ids {
		if server, id, err := parseRequest(request, len(s.conns)); err == nil {
			s.tell(server, drpc.Message{Kind: drpc.Failure, ID: id, Text: cause})
		}
	}
}

// Position and Committed implement [component.Resumable]. A call that a rollback cuts short fails,
// so there is nothing to resume from.
func (s *spout) Position() (component.Position, error) { return component.Position("null"), nil }
func (s *spout) Committed(component.Position) error    { return nil }

func (s *spout) Close() error {
	s.stop()
	s.readers.Wait()
	return nil
}
