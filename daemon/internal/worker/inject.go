package worker

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"rainband/daemon/internal/deadletter"
	"rainband/daemon/internal/worker/checkpoint"
	"rainband/multilang/component"
)

// ErrNotHere says that a worker runs no task of the component that a dead letter came from.
var ErrNotHere = errors.New("this worker runs no task of the record's component")

// kindPrefix starts the stream name in the dead letter of a window or an expired key.
const kindPrefix = "__"

// Inject sends a dead letter's tuple again. It returns once the tuple has settled or is covered by
// a checkpoint. If it fails again, it becomes a new dead letter.
func (w *Worker) Inject(ctx context.Context, letter deadletter.Letter) error {
	f := w.flow.Load()
	spec := w.top.Component(letter.Component)
	if spec == nil {
		return fmt.Errorf("the topology no longer has the component %s", letter.Component)
	}
	at := slices.IndexFunc(spec.TaskIDs(), func(id int) bool { return f.tasks[id] != nil })
	if at < 0 {
		return ErrNotHere
	}
	done := make(chan struct{})
	if err := f.tasks[spec.FirstTask+at].inject(&letter, func() { close(done) }); err != nil {
		return err
	}
	select {
	case <-done:
		return nil
	case <-f.running.Done():
		return errors.New("the topology stopped or rolled back first")
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (t *task) inject(letter *deadletter.Letter, settled func()) error {
	emission := component.Emission{Stream: letter.Stream}
	if err := emission.Tuples.Append(letter.Tuple); err != nil {
		return errors.New("the record never became a tuple, so it cannot be replayed; mend it at its source")
	}
	t.flushMu.Lock() // keeps the tuple on one side of any barrier
	defer t.flushMu.Unlock()
	defer t.flush()
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.flow.exactlyOnce && t.passed.Load() != 0 {
		return errors.New("the topology's input has ended, so it takes no more checkpoints")
	}
	of := &emitted{label: label{from: t.id, stream: letter.Stream}, tuples: emission.Tuples, settled: settled}
	if t.flow.exactlyOnce {
		of.settled = func() { t.next.add(nil, settled) }
		t.flow.request(checkpoint.Request{Task: t.id, Emitted: true}) // a run that was complete must finish again
	}
	for _, kind := range []component.BatchKind{component.WindowBatch, component.ExpiredBatch} {
		if letter.Stream == kindPrefix+string(kind) && !t.isSpout() {
			of.stream, of.kind, of.own = "", kind, true
			t.origin.feedRecords(of)
			return nil
		}
	}
	// A spout's record failed as a whole. Any other tuple has reached its other subscribers.
	if letter.ID == nil {
		of.only = letter.FailedIn
	}
	e := t.check(&emission)
	if err := e.problem(0, 1); err != nil {
		return err
	}
	if e.dest = e.dest.only(t.flow.owners, of.only); t.flow.exactlyOnce {
		t.send(&e, 0, 1, anchor{edges: new(uint64)})
		of.settled()
	} else {
		t.origin.track(of, 0, 1, func(_ int, a anchor) { t.send(&e, 0, 1, a) })
	}
	return nil
}

// only narrows a destination to one bolt, if that subscribes to it.
func (dest destination) only(owners map[int]string, bolt string) destination {
	narrowed := *dest.stream
	narrowed.routes = slices.DeleteFunc(slices.Clone(narrowed.routes), func(r route) bool { return owners[r.lanes[0].to] != bolt })
	if len(narrowed.routes) > 0 {
		dest.stream = &narrowed
	}
	return dest
}

// streamName is the stream that a dead letter gives for tuples with this label.
func (l *label) streamName() string {
	if l.kind != component.InputBatch {
		return kindPrefix + string(l.kind)
	}
	return l.stream
}
