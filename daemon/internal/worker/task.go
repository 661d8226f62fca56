package worker

import (
	"sync"
	"sync/atomic"
	"time"

	"rainband/daemon/internal/deadletter"
)

// task is what spout and bolt tasks share, and what outlasts the restarts of their component.
type task struct {
	*profile
	flow   *flow
	wake   signal
	origin *origin
	inbox  *inbox // nil for a spout

	// clock is the task's own time, which stands still while it waits for a receiver.
	clock atomic.Int64
	// stalledFor belongs to the flow's watchdog.
	stalledFor time.Duration

	running, exhausted, ended atomic.Bool
	// passed is the last marker, once the task has sent it on.
	passed atomic.Uint32

	flushMu sync.Mutex
	// phase flips at each barrier. It is guarded by flushMu.
	phase int

	next nextCheckpoint

	mu           sync.Mutex
	life         lifeView // nil between lives
	out          *outbox
	news         news
	letters      []deadletter.Letter
	awaitLetters []update // acks that wait for letters to be written
	flushing     bool
	saver        saver
}

// lifeView is what the worker asks of a running component's state. Its methods need task.mu.
type lifeView interface {
	// watch enforces the timeouts.
	watch(now time.Duration)
	// inHand returns the number of unsettled inputs, and whether any work is under way.
	inHand() (tuples int, busy bool)
	keepsTotals() bool
}

func newTask(f *flow, p *profile) *task {
	t := &task{profile: p, flow: f, wake: newSignal(), out: newOutbox(f.Worker, p.spec, p.id)}
	t.origin = &origin{task: t, replay: newSignal()}
	if !t.isSpout() {
		t.inbox = newInbox(f.Worker, p.spec, t.wake)
	}
	return t
}

// run restores the task, and runs its component until the flow ends. It returns only fatal errors.
func (t *task) run() error {
	restored := t.restore()
	if restored == nil {
		return nil
	}
	if t.isSpout() {
		return t.supervise((&spoutTask{positions: positionsOf(restored.Tasks)}).live)
	}
	bolt, err := newBoltTask(t, restored)
	if err != nil {
		return err
	}
	return t.supervise(bolt.live)
}

func (t *task) now() time.Duration { return time.Duration(t.clock.Load()) }

// Flush keeps dead letters, then sends news, then tuples, which alone may have to wait.
func (t *task) Flush() {
	t.flushMu.Lock()
	defer t.flushMu.Unlock()
	t.flush()
}

func (t *task) flush() {
	t.mu.Lock()
	parcels, told, letters, held := t.out.take(), t.news, t.letters, t.awaitLetters
	t.news, t.letters, t.awaitLetters = news{}, nil, nil
	t.flushing = len(parcels)+len(letters) > 0 || !told.empty()
	flushing := t.flushing
	t.mu.Unlock()
	if !flushing {
		return
	}
	if err := t.keepLetters(letters); err != nil {
		t.flow.fail(t.label(err))
		return
	}
	told.updates = append(told.updates, held...)
	t.flow.tell(&told)
	t.flow.send(t.countSent(parcels), t.phase, &t.blocked)
	t.mu.Lock()
	t.flushing = false
	t.mu.Unlock()
	t.wake.raise()
}

// flushed reports whether all of the task's output has left it. It needs t.mu.
func (t *task) flushed() bool {
	return !t.flushing && len(t.out.parcels)+len(t.letters) == 0 && t.news.empty()
}
