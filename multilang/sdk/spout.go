package sdk

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"time"

	"rainband/multilang/component"
	"rainband/multilang/protocol"
)

// Spout produces tuples. Next emits what is ready, usually one tuple, and should return promptly if
// nothing is. It returns [Done] when the input has ended. Any other error, from any of a spout's
// methods, ends the process, and the worker starts another.
type Spout interface {
	Next(out *Output) error
}

// Done is what Next returns at the end of its input. It is not io.EOF, so that a dropped connection's
// error cannot be taken for the end.
var Done = errors.New("the spout has no more input") //nolint:errname,revive,staticcheck // a signal, like fs.SkipDir

// SpoutFunc is a spout that is one function.
type SpoutFunc func(out *Output) error

// Next calls f.
func (f SpoutFunc) Next(out *Output) error { return f(out) }

// Acker is a spout that hears when a tuple with an id has been fully processed.
type Acker interface {
	Ack(id Value, out *Output) error
}

// Failer is a spout that handles its failed tuples. The worker replays them for other spouts.
type Failer interface {
	Fail(id Value, out *Output) error
}

// Activator is a spout that hears when its topology is activated and deactivated.
type Activator interface {
	SetActive(active bool, out *Output) error
}

// Resumer is a spout that can go on from where it was.
type Resumer interface {
	// Position returns anything that encodes as JSON, for the place just past all that was emitted.
	Position() (any, error)
	// SeekTo follows Init, except on a fresh start.
	SeekTo(position Value) error
}

// turnLength is how long one call goes on asking a spout for tuples.
const turnLength = 5 * time.Millisecond

// ServeSpout speaks the protocol for a spout until in ends. Most programs want [RunSpout].
func ServeSpout(spout Spout, in io.Reader, out io.Writer) error {
	runner := spoutRunner{spout: spout}
	runner.acker, _ = optional[Acker](spout, "Ack")
	runner.failer, _ = optional[Failer](spout, "Fail")
	runner.resumer, _ = optional[Resumer](spout, "Position")
	accept := protocol.Acceptance{
		Role: protocol.RoleSpout, Ack: runner.acker != nil, Fail: runner.failer != nil, Resumable: runner.resumer != nil,
	}
	return serve(spout, newLink(in, out), accept, func(task *Task, calls <-chan *call) error {
		runner.out = newOutput(task)
		runner.out.isSpout = true
		for next := range calls {
			if err := runner.answer(next); err != nil {
				return err
			}
		}
		return nil
	})
}

type spoutRunner struct {
	spout   Spout
	acker   Acker
	failer  Failer
	resumer Resumer
	out     *Output
	ended   bool
	// retrying is set by a Fail, which may have left a record for Next, until that yields nothing.
	retrying bool
}

func (r *spoutRunner) answer(c *call) (err error) {
	r.out.working.RLock()
	defer r.out.working.RUnlock()
	var position []byte
	switch c.Command {
	case "position":
		err = protect(func() (err error) { position, err = r.position(); return err })
	case "next":
		if err = r.deliver(c); err == nil {
			err = r.fill(c.Max)
		}
	case "activate", "deactivate":
		if activator, ok := r.spout.(Activator); ok {
			err = r.out.attempt(nil, func() error { return activator.SetActive(c.Command == "activate", r.out) })
		}
	default:
		return nil
	}
	if err == nil {
		r.out.box.follow(protocol.Reply{Command: "done", Call: c.Number, End: r.exhausted(), Position: position})
	}
	r.out.flush()
	return err
}

func (r *spoutRunner) position() ([]byte, error) {
	position, err := r.resumer.Position()
	if err != nil {
		return nil, err
	}
	text, err := appendValue(nil, position)
	if err = errors.Join(err, hiddenField(reflect.TypeOf(position))); err != nil {
		return nil, fmt.Errorf("cannot save the position: %w", err)
	}
	return text, nil
}

func (r *spoutRunner) deliver(c *call) error {
	if r.acker != nil {
		if err := r.tell(c.Acks, r.acker.Ack); err != nil {
			return err
		}
	}
	if r.failer != nil {
		r.retrying = r.retrying || len(elements(c.Fails)) > 0
		return r.tell(c.Fails, r.failer.Fail)
	}
	return nil
}

// elements splits a JSON array, and takes anything else for an empty one.
func elements(list Value) [][]byte {
	if !bytes.HasPrefix(list, []byte("[")) {
		return nil
	}
	return component.Tuple(list).Values(nil)
}

func (r *spoutRunner) tell(ids Value, handler func(Value, *Output) error) error {
	for _, id := range elements(ids) {
		if err := r.out.attempt(nil, func() error { return handler(slices.Clip(id), r.out) }); err != nil {
			return err
		}
	}
	return nil
}

// fill asks for tuples until there are enough, a request yields none, or the turn is over.
func (r *spoutRunner) fill(wanted int) error {
	started, enough := time.Now(), r.out.emitted+wanted
	for !r.exhausted() && r.out.emitted < enough {
		before := r.out.emitted
		if err := r.out.attempt(nil, r.next); err != nil {
			return err
		}
		r.retrying = r.retrying && r.out.emitted > before
		if r.out.emitted == before || time.Since(started) >= turnLength {
			break
		}
	}
	return nil
}

func (r *spoutRunner) exhausted() bool { return r.ended && !r.retrying }

func (r *spoutRunner) next() error {
	err := r.spout.Next(r.out)
	if errors.Is(err, Done) {
		r.ended = true
		return nil
	}
	return err
}
