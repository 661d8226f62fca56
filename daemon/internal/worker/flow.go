package worker

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"rainband/daemon/internal/topology"
	"rainband/daemon/internal/worker/checkpoint"
)

// watchInterval is the resolution of every timeout.
const watchInterval = 100 * time.Millisecond

// flow is a worker's tasks and all that is under way between them. Under exactly-once a rollback
// replaces it with that of a new epoch; otherwise a worker has one, of epoch 0.
type flow struct {
	*Worker
	epoch uint64
	tasks map[int]*task
	// credit has an account for each bolt task of the topology and each phase.
	credit map[int]*[2]account
	keeper atomic.Pointer[checkpoint.Keeper] // nil but in the keeper's worker

	running, forced context.Context
	kill            context.CancelFunc
	rolledBack      atomic.Bool
}

func newFlow(w *Worker, epoch uint64) *flow {
	f := &flow{Worker: w, epoch: epoch, tasks: map[int]*task{}, credit: map[int]*[2]account{}}
	forced, force := context.WithCancel(w.forcing)
	running, stop := context.WithCancel(w.stopping)
	f.forced, f.running, f.kill = forced, running, func() { stop(); force() }
	for _, spec := range w.top.Components {
		limit := credit{w.queueBytes, minCreditTuples}
		if spec.Batch.Wait > 0 { // its first batch must be able to fill
			limit.tuples = max(limit.tuples, cmp.Or(spec.Batch.Max, maxBoltBatch))
		}
		for _, id := range spec.TaskIDs() {
			if shut := w.local[id] == nil && w.peers.up[w.peers.homes[id]] == nil; spec.Role == topology.Bolt {
				f.credit[id] = &[2]account{{limit: limit, shut: shut}, {limit: limit, shut: shut}}
			}
		}
	}
	for id, p := range w.local {
		f.tasks[id] = newTask(f, p)
	}
	if w.keeps() && !w.exactlyOnce {
		f.keeper.Store(w.newKeeper(func() *flow { return f }))
	}
	return f
}

func (f *flow) run() {
	var group sync.WaitGroup
	for _, t := range f.tasks {
		for _, loop := range []func() error{t.run, t.origin.replayLoop} {
			group.Go(func() {
				if err := loop(); err != nil && !f.rolledBack.Load() {
					f.fail(t.label(err))
				}
			})
		}
	}
	f.watch()
	group.Wait()
}

func (f *flow) wakeAll() {
	for _, t := range f.tasks {
		t.wake.raise()
	}
}

// willEnd reports whether the input of every spout here comes to an end.
func (f *flow) willEnd() bool {
	for _, t := range f.tasks {
		if t.isSpout() && !t.finite.Load() && !t.exhausted.Load() {
			return f.ending.Load() != 0
		}
	}
	return true
}

// watch advances the tasks' clocks by counting its own ticks, so a suspended worker times nothing out.
func (f *flow) watch() {
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
		case <-f.running.Done():
			return
		}
		f.mark()
		busy := false
		for _, t := range f.tasks {
			busy = t.watch() || busy
		}
		busy = f.shareBusy(busy)
		for _, t := range f.tasks {
			t.backstop(busy)
		}
	}
}

// watch enforces the task's timeouts, and reports whether it has tuples to account for.
func (t *task) watch() (busy bool) {
	if t.blocked.Blocked() {
		return true
	}
	now := time.Duration(t.clock.Add(int64(watchInterval)))
	t.mu.Lock()
	var told news
	if t.life != nil {
		t.life.watch(now)
		_, busy = t.life.inHand()
		told.failures, t.news.failures = t.news.failures, nil
	}
	busy = busy || t.saving()
	t.mu.Unlock()
	if !told.empty() {
		t.flow.tell(&told)
		t.wake.raise()
	}
	return busy || (t.inbox != nil && t.inbox.queued() > 0)
}

// backstop fails trees that stay pending while no task anywhere has a tuple.
func (t *task) backstop(busy bool) {
	if !t.origin.stalled() || busy {
		t.stalledFor = 0
		return
	}
	if t.stalledFor += watchInterval; t.stalledFor > max(t.settings.Load().callTimeout, 2*busyLapse) {
		t.stalledFor = 0
		t.report(errors.New("records were pending while nothing moved, so they are replayed"))
		onward := t.origin.loseAll()
		t.flow.tell(&onward)
	}
}
