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
	"rainband/daemon/internal/worker/checkpoint"
	"rainband/multilang/component"
)

// Factory makes a fresh, unopened spout or bolt for each life of a task.
type Factory interface {
	Spout(spec *topology.Component) (component.Spout, error)
	Bolt(spec *topology.Component) (component.Bolt, error)
}

// DeadLetters keeps the records that were given up on. Add returns once they are durable.
type DeadLetters interface {
	Add(letters []deadletter.Letter) error
	// Keys returns the set of [deadletter.Letter.Key] of those that are kept.
	Keys() (map[string]bool, error)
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
	Env     []string
	Factory Factory
	// DeadLetters takes those that are no part of a checkpoint.
	DeadLetters DeadLetters
	Log         *slog.Logger

	// Keeper is a task whose worker saves state and positions in its Store, for all workers; the others
	// need no Store. Zero saves nothing, which a stateful or exactly-once topology cannot do with.
	Keeper int
	Store  checkpoint.Store

	// GiveUp ends the worker where a cluster would keep trying: when a component cannot start, a
	// spout keeps crashing, or an outage of a finite input lasts.
	GiveUp bool
	// Bundled says that Dir belongs to this version of the topology alone, as on a cluster.
	Bundled bool
	// SplitTotals is for a run that resumes. On a cluster Nimbus decides, before anything drains.
	SplitTotals SplitTotals
}

// SplitTotals says whether to resume when a bolt without state has already given out, or lost, its totals
// of the input so far. With the zero value, totals that were given out are forgotten.
type SplitTotals uint8

// The answers.
const (
	RefuseSplit SplitTotals = iota + 1
	AcceptSplit
)

// UnfitError says that a component cannot do what its topology asks of it. It is fatal.
type UnfitError struct{ Reason string }

func (e UnfitError) Error() string { return e.Reason }

func unfit(reason string) error { return component.FatalError{Err: UnfitError{reason}} }

// Worker runs tasks. Its methods are safe for concurrent use.
type Worker struct {
	options   Options
	top       *topology.Topology
	owners    map[int]string // the component of every task
	retries   map[string]topology.Retry
	backLinks map[topology.Link]bool
	local     map[int]*profile
	peers     peers

	// tracking is true under at-least-once, where tuples belong to trees.
	tracking, exactlyOnce bool
	patience, interval    time.Duration
	queueBytes            int

	// flow is replaced only under peers.mu.
	flow       atomic.Pointer[flow]
	flowChange signal

	// stopping ends on any stop, and forcing when components are to be killed and not closed.
	stopping, forcing context.Context
	stop, force       context.CancelFunc

	active atomic.Bool
	// ending is the marker that spouts end with once they are told to stop, or zero.
	ending   atomic.Uint32
	activity atomic.Uint64
	changed  signal

	instruments

	faultOnce sync.Once
	fault     error
}

// New prepares a worker. Nothing starts until Run, but the worker can already receive.
func New(options Options) (*Worker, error) {
	top := options.Topology
	w := &Worker{
		options: options, top: top, backLinks: top.BackLinks(),
		owners: map[int]string{}, retries: map[string]topology.Retry{}, local: map[int]*profile{},
		tracking: top.Guarantee == topology.AtLeastOnce, exactlyOnce: top.Guarantee == topology.ExactlyOnce,
		patience: config.OutagePatience.Get(top.Config), interval: config.CheckpointInterval.Get(top.Config),
		changed: newSignal(), flowChange: newSignal(), peers: newPeers(), queueBytes: config.QueueBytes.Get(top.Config),
	}
	w.started, w.options.Log = time.Now(), w.levels.Logger(options.Log)
	w.forcing, w.force = context.WithCancel(context.Background())
	w.stopping, w.stop = context.WithCancel(w.forcing)
	for _, spec := range top.Components {
		w.retries[spec.ID] = ownRetry(spec)
		for _, id := range spec.TaskIDs() {
			w.owners[id] = spec.ID
		}
	}
	tasks := options.Tasks
	if tasks == nil {
		tasks = slices.Collect(maps.Keys(w.owners))
	}
	for _, id := range tasks {
		spec := top.Component(w.owners[id])
		if spec == nil {
			return nil, fmt.Errorf("the topology has no task %d", id)
		}
		var err error
		if w.local[id], err = newProfile(w, spec, id); err != nil {
			return nil, err
		}
	}
	if (options.Keeper == 0 && (w.exactlyOnce || top.Stateful())) || (w.keeps() && options.Store == nil) {
		return nil, errors.New("the topology needs a store, and the worker was given none")
	}
	w.flow.Store(newFlow(w, 0))
	return w, nil
}

func (w *Worker) keeps() bool { return w.local[w.options.Keeper] != nil }

// Run runs the tasks until Stop or a fatal fault, which it returns. If ctx ends, children are killed.
func (w *Worker) Run(ctx context.Context) error {
	defer w.force()
	defer context.AfterFunc(ctx, w.force)()
	var keeper sync.WaitGroup
	if w.keeps() {
		keeper.Go(w.keep)
	}
	for w.stopping.Err() == nil {
		// Under exactly-once nothing runs before the keeper has begun an epoch.
		if f := w.flow.Load(); f.running.Err() == nil && (f.epoch > 0 || !w.exactlyOnce) {
			f.run()
		}
		select {
		case <-w.flowChange:
		case <-w.stopping.Done():
		}
	}
	keeper.Wait()
	return errors.Join(w.fault, ctx.Err())
}

func (w *Worker) fail(err error) {
	w.faultOnce.Do(func() { w.fault = err })
	w.stop()
}

// SetActive starts or pauses the spouts. They begin paused.
func (w *Worker) SetActive(active bool) {
	w.active.Store(active)
	w.flow.Load().wakeAll()
}

// Drain stops the spouts for good, and lets all that is under way settle. State and open windows are
// saved for a later run; only bolts without state finish.
func (w *Worker) Drain() { w.end(checkpoint.Suspend) }

// EndInput is Drain, but as if the input had ended: windows fire and every bolt finishes.
func (w *Worker) EndInput() { w.end(checkpoint.Final) }

func (w *Worker) end(marker checkpoint.Marker) {
	if w.ending.CompareAndSwap(0, uint32(marker)) {
		w.flow.Load().wakeAll()
	}
}

// Stop closes every component in an orderly way, and Run returns. What is still queued is not acked.
func (w *Worker) Stop() { w.stop() }

// Changed delivers a hint when Status may have become Ready or Ended. It serves one reader.
func (w *Worker) Changed() <-chan struct{} { return w.changed }

// Describe returns what one of this worker's tasks is opened with.
func (w *Worker) Describe(task int) (*topology.Component, *component.Task) {
	return w.local[task].spec, w.local[task].info
}

// Status returns a snapshot.
func (w *Worker) Status() Status {
	f := w.flow.Load()
	status := Status{Ready: w.hasMetPeers(), Idle: true, Ended: !f.rolledBack.Load(), Activity: w.activity.Load()}
	for _, id := range slices.Sorted(maps.Keys(f.tasks)) {
		t := f.tasks[id]
		status.Ready = status.Ready && t.opened.Load()
		status.Ended = status.Ended && t.ended.Load()
		snapshot, idle := t.snapshot()
		status.Idle = status.Idle && idle
		status.Tasks = append(status.Tasks, snapshot)
	}
	for _, credit := range f.credit {
		status.Idle = status.Idle && credit[0].unused() && credit[1].unused()
	}
	return status
}
