package worker

import (
	"context"
	"sync"
)

// minWindowTuples is the credit in tuples that even the slowest task gives.
const minWindowTuples = 16

// credit is an amount of queued tuples.
type credit struct{ bytes, tuples int }

func (b *batch) cost() credit { return credit{b.tuples.Size(), b.tuples.Len()} }

// window is this worker's credit with one receiving task. It is bounded in bytes, for memory, and in
// tuples by what the task takes in a few calls, so that a slow task has little to drain.
type window struct {
	mu      sync.Mutex
	used    credit
	limit   credit
	shut    bool          // the task's worker is out of reach
	changed chan struct{} // closed on a change; nil while nobody waits
}

// take charges for a batch if there is any room, so a batch larger than the window still passes.
// If there is none, it returns a channel that is closed when there may be.
func (w *window) take(cost credit, force bool) (wait <-chan struct{}) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if force || (!w.shut && w.used.bytes < w.limit.bytes && w.used.tuples < w.limit.tuples) {
		w.used.bytes += cost.bytes
		w.used.tuples += cost.tuples
		return nil
	}
	if w.changed == nil {
		w.changed = make(chan struct{})
	}
	return w.changed
}

// acquire waits until it can take cost, and reports false if ctx ended first.
func (w *window) acquire(ctx context.Context, cost credit) bool {
	for {
		wait := w.take(cost, false)
		if wait == nil {
			return true
		}
		select {
		case <-wait:
		case <-ctx.Done():
			return false
		}
	}
}

// release returns credit, and gives the task's new limit in tuples.
func (w *window) release(cost credit, tuples int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.used = credit{max(w.used.bytes-cost.bytes, 0), max(w.used.tuples-cost.tuples, 0)}
	w.limit.tuples = max(tuples, minWindowTuples)
	w.notify()
}

// reset forgets what a broken connection was holding.
func (w *window) reset(shut bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.used, w.shut = credit{}, shut
	w.notify()
}

func (w *window) notify() {
	if w.changed != nil {
		close(w.changed)
		w.changed = nil
	}
}

func (w *window) unused() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.used.tuples == 0
}
