package worker

import (
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"rainband/daemon/internal/config"
	"rainband/daemon/internal/deadletter"
	"rainband/daemon/internal/topology"
	"rainband/multilang/component"
)

// task is what spout and bolt tasks share, and what outlasts the restarts of their component.
type task struct {
	id       int
	worker   *Worker
	spec     *topology.Component // with ${env:NAME} filled in
	info     *component.Task
	log      *slog.Logger
	settings atomic.Pointer[settings]
	wake     signal
	origin   *origin
	inbox    *inbox // nil for a spout
	record

	// clock is the task's own time, which stands still while it waits for a receiver.
	clock   atomic.Int64
	blocked atomic.Int32
	// stalledFor belongs to the worker's watchdog.
	stalledFor time.Duration

	opened, running  atomic.Bool
	exhausted, ended atomic.Bool

	flushMu sync.Mutex

	mu           sync.Mutex
	life         lifeView // nil between lives
	out          *outbox
	news         news
	letters      []deadletter.Letter
	awaitLetters []update // acks that wait for letters to be written
	flushing     bool
}

// lifeView is what the worker asks of a running component's state. Its methods need task.mu.
type lifeView interface {
	// watch enforces the timeouts.
	watch(now time.Duration)
	// inHand returns the number of unsettled inputs, and whether any work is under way.
	inHand() (tuples int, busy bool)
	keepsTotals() bool
}

func newTask(w *Worker, spec *topology.Component, id int) (*task, error) {
	resolved, conf, err := topology.ResolveEnv(spec, w.top.ConfigOf(spec), os.LookupEnv)
	if err != nil {
		return nil, err
	}
	t := &task{id: id, worker: w, spec: resolved, wake: newSignal(), out: newOutbox(w, spec, id)}
	t.log = w.options.Log.With("component", spec.ID, "task", id)
	t.info = t.describe(conf)
	t.origin = &origin{task: t, replay: newSignal()}
	t.declare(nil)
	if !t.isSpout() {
		t.inbox = &inbox{wake: t.wake, awaited: map[int]bool{}}
		for _, edge := range spec.Inputs {
			for _, from := range w.top.Component(edge.From).TaskIDs() {
				if !w.backLinks[topology.Link{From: edge.From, To: spec.ID}] {
					t.inbox.awaited[from] = true
				}
			}
		}
	}
	return t, nil
}

func (t *task) describe(conf config.Values) *component.Task {
	w, spec := t.worker, t.spec
	info := &component.Task{
		ID: t.id, Component: spec.ID, Index: t.id - spec.FirstTask, Count: spec.Tasks,
		Dir: w.options.Dir, DataDir: filepath.Join(w.options.DataDir, "tasks", spec.ID, strconv.Itoa(t.id-spec.FirstTask)),
		Env:  slices.Clone(w.options.Env),
		Conf: config.Merge(config.Values{"storm.id": w.top.Name}, conf), Pinned: slices.Sorted(maps.Keys(spec.Config)),
		Outputs: spec.Outputs, Sources: map[string]map[string][]string{},
		Inputs: spec.Inputs, Subscribers: w.top.Subscribers(spec.ID), Components: w.owners,
		Concurrency: max(spec.Concurrency, 1), StopGrace: config.StopGrace.Get(conf),
		MaxMessageBytes: config.MaxMessageBytes.Get(conf), Log: t.log,
	}
	for _, edge := range spec.Inputs {
		info.Sources[edge.From] = w.top.Component(edge.From).Outputs
	}
	for _, variables := range []map[string]string{config.Environment.Get(conf), spec.Env} {
		for _, name := range slices.Sorted(maps.Keys(variables)) {
			info.Env = append(info.Env, name+"="+variables[name])
		}
	}
	return info
}

// declare applies the configuration that the component's code declares, below the file's own for it.
func (t *task) declare(declared config.Values) {
	current := readSettings(t.spec, config.Merge(t.info.Conf, declared, t.spec.Config))
	t.settings.Store(&current)
}

func (t *task) isSpout() bool      { return t.spec.Role == topology.Spout }
func (t *task) now() time.Duration { return time.Duration(t.clock.Load()) }

// Flush writes dead letters, then sends news, then tuples, which alone may have to wait.
func (t *task) Flush() {
	t.flushMu.Lock()
	defer t.flushMu.Unlock()
	t.mu.Lock()
	parcels, told, letters, held := t.out.take(), t.news, t.letters, t.awaitLetters
	t.news, t.letters, t.awaitLetters = news{}, nil, nil
	t.flushing = len(parcels)+len(letters) > 0 || !told.empty()
	flushing := t.flushing
	t.mu.Unlock()
	if !flushing {
		return
	}
	if err := t.writeLetters(letters); err != nil {
		t.worker.fail(t.label(err))
		return
	}
	told.updates = append(told.updates, held...)
	t.worker.tell(&told)
	t.worker.send(parcels, &t.blocked)
	t.mu.Lock()
	t.flushing = false
	t.mu.Unlock()
	t.wake.raise()
}

// flushed reports whether all of the task's output has left it. It needs t.mu.
func (t *task) flushed() bool {
	return !t.flushing && len(t.out.parcels)+len(t.letters) == 0 && t.news.empty()
}

func (t *task) writeLetters(letters []deadletter.Letter) error {
	if len(letters) == 0 {
		return nil
	}
	if err := t.worker.options.DeadLetters.Add(letters); err != nil {
		return err
	}
	t.deadLettered.Add(uint64(len(letters)))
	return nil
}

// endIfSettled passes on the end of input once nothing of the task's own is outstanding.
func (t *task) endIfSettled() {
	t.mu.Lock()
	_, settled := t.origin.pending()
	settled = settled && t.flushed()
	t.mu.Unlock()
	if settled && !t.ended.Swap(true) {
		t.announceEnd()
		t.worker.changed.raise()
	}
}

func (t *task) announceEnd() {
	for to := range t.out.lanes {
		t.worker.sendEnd(t.id, to)
	}
}

func (t *task) label(err error) error {
	return fmt.Errorf("%s %s (task %d): %w", t.spec.Role, t.spec.ID, t.id, err)
}
