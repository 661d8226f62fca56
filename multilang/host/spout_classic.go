package host

import (
	"fmt"
	"sync"
	"time"

	"rainband/multilang/component"
)

const (
	// turnTime bounds a run of `next` commands, so that the first tuples do not wait for the last.
	turnTime = 5 * time.Millisecond
	// answerPatience is how long a command other than `next` may go unanswered. storm.js never answers
	// one that the user has not defined.
	answerPatience = 2 * time.Second
)

// classicSpout speaks Storm's protocol. Each `next` waits for its `sync`, since open ones would
// overshoot the pending limit; acks and fails go out together.
type classicSpout struct {
	child  *child
	out    component.SpoutOutput
	packer packer
	// answers records, for each command that has been tried, whether the child answers it.
	answers map[string]bool
	synced  chan struct{}

	mu      sync.Mutex
	owed    int // syncs
	emitted int // in this turn
	// gathering holds back a turn's tuples, so that they travel together.
	gathering bool
}

func newClassicSpout(child *child, out component.SpoutOutput) *classicSpout {
	return &classicSpout{
		child: child, out: out, packer: packer{writer: child.writer},
		answers: map[string]bool{"next": true}, synced: make(chan struct{}, 1),
	}
}

var noID = []component.RecordID{component.RecordID(`""`)}

func (s *classicSpout) SetActive(active bool) error { return s.command(activation(active), noID) }

func (s *classicSpout) Next(request component.Request) (bool, error) {
	if err := s.command("ack", request.Acks); err != nil {
		return false, err
	}
	if err := s.command("fail", request.Fails); err != nil {
		return false, err
	}
	deadline := time.Now().Add(turnTime)
	s.setTurn(true)
	defer s.setTurn(false)
	defer time.AfterFunc(turnTime, s.flush).Stop()
	for before, emitted := -1, 0; before < emitted && emitted < request.Max && time.Now().Before(deadline); {
		if err := s.command("next", noID); err != nil {
			return false, err
		}
		s.mu.Lock()
		before, emitted = emitted, s.emitted
		s.mu.Unlock()
	}
	return false, nil
}

func (s *classicSpout) setTurn(open bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.gathering, s.emitted = open, 0
}

// command sends one command for each id, and waits until the child has answered them.
func (s *classicSpout) command(name string, ids []component.RecordID) error {
	if len(ids) == 0 {
		return nil
	}
	answers, tried := s.answers[name]
	if answers || !tried {
		s.mu.Lock()
		s.owed += len(ids)
		s.mu.Unlock()
	}
	for _, id := range ids {
		s.packer.text = fmt.Appendf(s.packer.text, `{"command":"%s","id":%s}`, name, []byte(id))
		s.packer.endMessage()
	}
	s.packer.flush()
	var patience <-chan time.Time
	if !tried {
		patience = time.After(answerPatience)
		s.answers[name] = true
	}
	for s.stillOwed() > 0 {
		select {
		case <-s.synced:
		case <-s.child.finished:
			return s.child.cause
		case <-patience:
			s.stopWaiting(name, len(ids))
		}
	}
	return nil
}

func (s *classicSpout) stillOwed() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.owed
}

// stopWaiting gives up on a command if none of its copies was answered. Should the answers only be
// late, they end a later wait early, which is harmless because a spout may emit at any time.
func (s *classicSpout) stopWaiting(name string, sent int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.owed == sent {
		s.owed, s.answers[name] = 0, false
	}
}

// flush ends the gathering, in a turn that runs long.
func (s *classicSpout) flush() {
	s.mu.Lock()
	s.gathering = false
	s.mu.Unlock()
	s.out.Flush()
}

func (s *classicSpout) flushUnlessGathering() {
	s.mu.Lock()
	gathering := s.gathering
	s.mu.Unlock()
	if !gathering {
		s.out.Flush()
	}
}

func (s *classicSpout) handle(m *message) error {
	switch m.Command {
	case "emit":
		emission, err := m.classicEmission()
		if err != nil {
			return err
		}
		if tasks := s.out.Emit(emission, []component.RecordID{recordID(m.ID)}); emission.WantTasks {
			s.child.taskIDs.answer(tasks[0])
		}
		s.mu.Lock()
		s.emitted++
		s.mu.Unlock()
	case "sync":
		s.mu.Lock()
		s.owed = max(s.owed-1, 0)
		settled := s.owed == 0
		s.mu.Unlock()
		s.out.Emit(component.Emission{}, nil) // an empty emit is a sign of life
		if settled {
			select {
			case s.synced <- struct{}{}:
			default:
			}
		}
	default:
		s.child.other(m)
	}
	return nil
}
