package host

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"rainband/multilang/component"
	"rainband/multilang/protocol"
)

// spoutGear is the half of a spout that differs between the gears.
type spoutGear interface {
	Next(request component.Request) (ended bool, err error)
	SetActive(active bool) error
}

type spout struct {
	spoutGear
	argv    []string
	child   *child
	batched *batchedSpout // nil in the classic gear
}

// NewSpout returns a spout that runs argv when it is opened.
func NewSpout(argv []string) component.Spout { return &spout{argv: argv} }

func (s *spout) Open(ctx context.Context, task *component.Task, out component.SpoutOutput) (component.SpoutTraits, error) {
	if saved := len(task.Positions); saved > 0 && saved != task.Count {
		return component.SpoutTraits{}, component.FatalError{Err: fmt.Errorf(
			"its positions were saved by %d tasks and cannot be shared among %d; set `tasks: %d` again", saved, task.Count, saved)}
	}
	child, accepted, err := startChild(ctx, s.argv, protocol.RoleSpout, task, out)
	if err != nil {
		return component.SpoutTraits{}, err
	}
	s.child = child
	if accepted == nil {
		gear := newClassicSpout(child, out)
		s.spoutGear = gear
		child.serve(gear.handle, gear.flushUnlessGathering)
		return component.SpoutTraits{Acks: true, Fails: true}, nil
	}
	gear := &batchedSpout{child: child, out: out, done: make(chan answer, 1)}
	s.spoutGear, s.batched = gear, gear
	child.serve(gear.handle, out.Flush)
	return component.SpoutTraits{Config: accepted.Config, Acks: accepted.Ack, Fails: accepted.Fail, Resumable: accepted.Resumable}, nil
}

func (s *spout) Close() error { return s.child.close() }

// Position implements [component.Resumable].
func (s *spout) Position() (component.Position, error) {
	reply, err := s.batched.call(quote("position"))
	if reply.position == nil {
		reply.position = component.Position("null")
	}
	return reply.position, err
}

// Committed implements [component.Resumable]. A child learns the same from its acks.
func (s *spout) Committed(component.Position) error { return nil }

func activation(active bool) string {
	if active {
		return "activate"
	}
	return "deactivate"
}

// recordID makes an id fit to send back on one line. It returns nil for an untracked tuple.
func recordID(text json.RawMessage) component.RecordID {
	if isNull(text) {
		return nil
	}
	if bytes.IndexByte(text, '\n') >= 0 || bytes.IndexByte(text, '\r') >= 0 {
		text = []byte(lineBreaks.Replace(string(text)))
	}
	return protocol.AppendASCII(nil, bytes.TrimSpace(text))
}

var lineBreaks = strings.NewReplacer("\n", "", "\r", "")

type batchedSpout struct {
	child *child
	out   component.SpoutOutput
	calls uint64
	done  chan answer
}

// answer is what a `done` says.
type answer struct {
	ended    bool
	position component.Position
}

func (s *batchedSpout) Next(request component.Request) (bool, error) {
	text := fmt.Appendf(nil, `"next","max":%d`, request.Max)
	reply, err := s.call(appendIDs(appendIDs(text, "acks", request.Acks), "fails", request.Fails))
	return reply.ended, err
}

func (s *batchedSpout) SetActive(active bool) error {
	_, err := s.call(quote(activation(active)))
	return err
}

func (s *batchedSpout) call(command []byte) (reply answer, err error) {
	s.calls++
	s.child.writer.send(fmt.Appendf(nil, `{"command":%s,"call":%d}%s`, command, s.calls, protocol.Terminator))
	select {
	case reply = <-s.done:
		return reply, nil
	case <-s.child.finished:
		return reply, s.child.cause
	}
}

func appendIDs(text []byte, key string, ids []component.RecordID) []byte {
	if len(ids) == 0 {
		return text
	}
	text = fmt.Appendf(text, `,"%s":[`, key)
	for _, id := range ids {
		text = append(append(text, id...), ',')
	}
	text[len(text)-1] = ']'
	return text
}

func (s *batchedSpout) handle(m *message) error {
	switch m.Command {
	case "emit":
		if m.IDs != nil && len(m.IDs) != m.tuples.Len() {
			return fmt.Errorf("an emit has %d ids for %d tuples", len(m.IDs), m.tuples.Len())
		}
		for i, id := range m.IDs {
			m.IDs[i] = recordID(id)
		}
		emission := m.batchedEmission()
		if tasks := s.out.Emit(emission, m.IDs); emission.WantTasks {
			return s.child.writer.sendTaskLists(tasks)
		}
	case "done":
		select {
		case s.done <- answer{m.End, recordID(m.Position)}:
		default:
			return fmt.Errorf("it closed call %d, which is not open", m.Call)
		}
	default:
		s.child.other(m)
	}
	return nil
}
