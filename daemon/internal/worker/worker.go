package worker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"rainband/daemon/internal/config"
	"rainband/daemon/internal/deadletter"
	"rainband/daemon/internal/topology"
	"rainband/multilang/component"
)

// watchInterval is the resolution of every timeout.
const watchInterval = 100 * time.Millisecond

// Factory makes a fresh, unopened spout or bolt for each life of a task.
type Factory interface {
	Spout(spec *topology.Component) (component.Spout, error)
	Bolt(spec *topology.Component) (component.Bolt, error)
}

// DeadLetters keeps the records that were given up on. Add returns once they are durable.
type DeadLetters interface {
	Add(letters []deadletter.Letter) error
}

// Options describes a worker.
type Options struct {
	Topology *topology.Topology
	// Tasks is the tasks that run here; nil is all of them. Network reaches the others.
	Tasks   []int
	Network Network

	// Dir is the topology's folder, and DataDir a private one for what tasks keep on disk.
	Dir, DataDir string
	// Env is the environment of children, before the topology's own additions.
	Env         []string
	Factory     Factory
	DeadLetters DeadLetters
	Log         *slog.Logger

	// OnTotals, if set, is called before a bolt that keeps totals for `finish` in memory gets its first
	// tuple, unless the topology is exactly-once. An error is fatal.
	OnTotals func(component string) error

	// GiveUp ends the worker where a cluster would keep trying: when a component cannot start, a
	// spout keeps crashing, or an outage of a finite input lasts.
	GiveUp bool
}

// Worker runs tasks. Its methods are safe for concurrent use.
type Worker struct {
	options   Options
	top       *topology.Topology
	owners    map[int]string // the component of every task
	retries   map[string]topology.Retry
	backLinks map[topology.Link]bool
	patience  time.Duration
	local     map[int]bool
	tasks     map[int]*task
	windows   map[int]*window // for every bolt task of the topology
	peers     peers

	// running ends on any stop, and forced when components are to be killed and not closed.
	running, forced context.Context
	stop, force     context.CancelFunc

	active, draining atomic.Bool
	activity         atomic.Uint64
	changed          signal

	faultOnce sync.Once
	fault     error
}

// New prepares a worker. Nothing starts until Run, but the worker can already receive.
func New(options Options) (*Worker, error) {
	top := options.Topology
	w := &Worker{
		options: options, top: top, backLinks: top.BackLinks(), patience: config.OutagePatience.Get(top.Config),
		owners: map[int]string{}, retries: map[string]topology.Retry{}, local: map[int]bool{},
		tasks: map[int]*task{}, windows: map[int]*window{}, changed: newSignal(),
	}
	w.forced, w.force = context.WithCancel(context.Background())
	w.running, w.stop = context.WithCancel(w.forced)
	for _, id := range options.Tasks {
		w.local[id] = true
	}
	for _, spec := range top.Components {
		w.retries[spec.ID] = ownRetry(spec)
		for _, id := range spec.TaskIDs() {
			w.owners[id] = spec.ID
			if options.Tasks == nil {
				w.local[id] = true
			}
			if spec.Role == topology.Bolt {
				w.windows[id] = &window{limit: credit{config.QueueBytes.Get(top.Config), minWindowTuples}, shut: !w.local[id]}
			}
		}
	}
	for id := range w.local {
		spec := top.Component(w.owners[id])
		if spec == nil {
			return nil, fmt.Errorf("the topology has no task %d", id)
		}
		var err error
		if w.tasks[id], err = newTask(w, spec, id); err != nil {
			return nil, err
		}
	}
	return w, nil
}

// Run runs the tasks until Stop or a fatal fault, which it returns. If ctx ends, children are killed.
func (w *Worker) Run(ctx context.Context) error {
	defer w.force()
	defer context.AfterFunc(ctx, w.force)()
	var group sync.WaitGroup
	for _, t := range w.tasks {
		live := liveSpout
		if !t.isSpout() {
			live = new(boltTask).live
		}
		for _, loop := range []func() error{func() error { return t.supervise(live) }, t.origin.replayLoop} {
			group.Go(func() {
				if err := loop(); err != nil {
					w.fail(t.label(err))
				}
			})
		}
	}
	w.watch()
	group.Wait()
	return errors.Join(w.fault, ctx.Err())
}

func (w *Worker) fail(err error) {
	w.faultOnce.Do(func() { w.fault = err })
	w.stop()
}

// SetActive starts or pauses the spouts. They begin paused.
func (w *Worker) SetActive(active bool) {
	w.active.Store(active)
	w.wakeAll()
}

// Drain stops the spouts for good. Once their trees settle, the end of input travels as usual.
func (w *Worker) Drain() {
	w.draining.Store(true)
	w.wakeAll()
}

// Stop closes every component in an orderly way, and Run returns. What is still queued is not acked.
func (w *Worker) Stop() { w.stop() }

// Changed delivers a hint when Status may have become Ready or Ended. It serves one reader.
func (w *Worker) Changed() <-chan struct{} { return w.changed }

func (w *Worker) wakeAll() {
	for _, t := range w.tasks {
		t.wake.raise()
	}
}

// Status returns a snapshot.
func (w *Worker) Status() Status {
	status := Status{Ready: true, Idle: true, Ended: true, Activity: w.activity.Load()}
	for _, id := range slices.Sorted(maps.Keys(w.tasks)) {
		t := w.tasks[id]
		status.Ready = status.Ready && t.opened.Load()
		status.Ended = status.Ended && t.ended.Load()
		snapshot, idle := t.snapshot()
		status.Idle = status.Idle && idle
		status.Tasks = append(status.Tasks, snapshot)
	}
	for _, credit := range w.windows {
		status.Idle = status.Idle && credit.unused()
	}
	return status
}

// watch advances the tasks' clocks by counting its own ticks, so a suspended worker times nothing out.
func (w *Worker) watch() {
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
		case <-w.running.Done():
			return
		}
		busy := false
		for _, t := range w.tasks {
			busy = t.watch() || busy
		}
		busy = w.shareBusy(busy)
		for _, t := range w.tasks {
			t.backstop(busy)
		}
	}
}

// watch enforces the task's timeouts, and reports whether it has tuples to account for.
func (t *task) watch() (busy bool) {
	if t.blocked.Load() > 0 {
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
	t.mu.Unlock()
	if !told.empty() {
		t.worker.tell(&told)
		t.wake.raise()
	}
	return busy || (t.inbox != nil && t.inbox.backlog().tuples > 0)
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
		t.worker.tell(&onward)
	}
}

// Describe returns what one of this worker's tasks is opened with.
func (w *Worker) Describe(task int) (*topology.Component, *component.Task) {
	t := w.tasks[task]
	return t.spec, t.info
}
