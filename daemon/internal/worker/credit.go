package worker

import (
	"context"
	"sync"
)

// minCreditTuples is the credit in tuples that even the slowest task gives.
const minCreditTuples = 16

// credit is an amount of queued tuples.
type credit struct{ bytes, tuples int }

func (b *batch) cost() credit { return credit{b.tuples.Size(), b.tuples.Len()} }

// account is this worker's credit with one receiving task. It is bounded in bytes, for memory, and in
// tuples by what the task takes in a few calls, so that a slow task has little to drain. Tuples behind a
// barrier have an account of their own, so that they cannot block those ahead of it.
type account struct {
	mu      sync.Mutex
	used    credit
	limit   credit
	shut    bool          // the task's worker is out of reach
	changed chan struct{} // closed on a change; nil while nobody waits
}

// take charges for a batch if there is any room, so a batch larger than the limit still passes.
// If there is none, it returns a channel that is closed when there may be.
func (a *account) take(cost credit, force bool) (wait <-chan struct{}) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if force || (!a.shut && a.used.bytes < a.limit.bytes && a.used.tuples < a.limit.tuples) {
		a.used.bytes += cost.bytes
		a.used.tuples += cost.tuples
		return nil
	}
	if a.changed == nil {
		a.changed = make(chan struct{})
	}
	return a.changed
}

// acquire waits until it can take cost, and reports false if ctx ended first.
func (a *account) acquire(ctx context.Context, cost credit) bool {
	for {
		wait := a.take(cost, false)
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
func (a *account) release(cost credit, tuples int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.used = credit{max(a.used.bytes-cost.bytes, 0), max(a.used.tuples-cost.tuples, 0)}
	a.limit.tuples = max(tuples, minCreditTuples)
	a.notify()
}

// reset forgets what a broken connection was holding.
func (a *account) reset(shut bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.used, a.shut = credit{}, shut
	a.notify()
}

func (a *account) notify() {
	if a.changed != nil {
		close(a.changed)
		a.changed = nil
	}
}

func (a *account) full() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.used.bytes >= a.limit.bytes || a.used.tuples >= a.limit.tuples
}

func (a *account) slowAndFull() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.limit.tuples <= slowQueue && a.used.tuples >= a.limit.tuples
}

func (a *account) holds(tuples int) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.used.tuples >= tuples
}

func (a *account) unused() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.used.tuples == 0
}
