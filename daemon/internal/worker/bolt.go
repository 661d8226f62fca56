package worker

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"rainband/daemon/internal/config"
	"rainband/daemon/internal/worker/checkpoint"
	"rainband/daemon/internal/worker/outage"
	"rainband/daemon/internal/worker/state"
	"rainband/daemon/internal/worker/window"
	"rainband/multilang/component"
)

// boltTask is what a bolt task remembers across the lives of its component. It is guarded by task.mu.
type boltTask struct {
	finished   bool
	outcomes   outage.Watch
	lastFailed root

	state   *state.Map      // nil without `state`
	windows *window.Windows // nil without `window`
	// unsaved is the acks that wait for the changes that their tuples made to be durable.
	unsaved news
	// volatile says that the store has been told of totals that are only in the bolt's memory.
	volatile bool
	// split says that it has finished with only a part of its input, which the store is to remember.
	split bool
	sink  sink
}

func newBoltTask(t *task, restored *checkpoint.Restore) (*boltTask, error) {
	volatile, err := t.inheritTotals(restored.Tasks)
	if err != nil {
		return nil, err
	}
	b := &boltTask{volatile: volatile, sink: sink{storeID: restored.StoreID, committed: restored.Outputs, resumed: len(restored.Outputs) > 0}}
	var keys, pieces []checkpoint.Entry
	if keys = restored.Entries; t.spec.Window != nil {
		pieces = slices.DeleteFunc(slices.Clone(keys), func(e checkpoint.Entry) bool { return e.Space != checkpoint.WindowSpace })
	}
	keys = slices.DeleteFunc(keys, func(e checkpoint.Entry) bool { return e.Space != checkpoint.StateSpace })
	if spec := t.spec.State; spec != nil {
		if spec.TTL > 0 {
			slices.SortFunc(keys, func(a, b checkpoint.Entry) int { return a.Written.Compare(b.Written) })
		}
		b.state = state.New(spec.TTL, keys)
	}
	if spec := t.spec.Window; spec != nil {
		b.windows, err = window.New(*spec, t.windowSources(), t.info.Index, t.info.Count, pieces)
	}
	return b, err
}

type callKind int

const (
	processCall callKind = iota
	tickCall
	finishCall
)

// call is an open call to a bolt.
type call struct {
	id       component.CallID
	kind     callKind
	delivery *delivery
	// finished counts the tuples that the bolt has said are finished, and reached those up to its last failure.
	finished, reached int
	// began is real time, for sizing. lastProgress is on the task's clock; allowed replaces the timeout.
	began                 time.Time
	lastProgress, allowed time.Duration
	// working is when the bolt started on it, by the task's stopwatch, or zero.
	working time.Duration
	transaction
}

// boltLife drives one life of a bolt. bolt_output.go makes it the bolt's [component.BoltOutput].
type boltLife struct {
	*life
	*boltTask
	bolt      component.Bolt
	traits    component.BoltTraits
	publisher component.Publisher // nil unless the bolt is one and the topology is exactly-once
	// nextTick belongs to the driving goroutine.
	nextTick time.Time

	// Guarded by task.mu.
	size     sizer
	calls    []*call // oldest first
	lastCall component.CallID
	lastDone time.Time
	nextID   component.TupleID
	held     held
	// groupLimit is the most tuples that may be in hand with the newest delivery if that is a replay, or else zero.
	groupLimit int
	// hoards says that the bolt holds tuples for too long to be given replays in isolation.
	hoards bool
	// groupFailing is the size of the group of held tuples that the bolt is failing one by one.
	groupFailing int
	ackedAny     bool
	// recentlyFailed is true for an id that the bolt failed itself, and false for one that the worker did.
	recentlyFailed map[component.TupleID]bool
	lastReported   string
	warned         map[string]bool
	// stale is the keys of the bolt's copy of the state that must be corrected before its next call.
	stale [][]byte
	// blockedSince is when held tuples began to keep a barrier waiting, or zero.
	blockedSince time.Duration
}

func (t *boltTask) live(l *life) error {
	bolt, err := l.flow.options.Factory.Bolt(l.spec)
	if err != nil {
		return component.FatalError{Err: err}
	}
	b := &boltLife{life: l, boltTask: t, bolt: bolt, nextID: 1, warned: map[string]bool{}}
	var traits component.BoltTraits
	err = l.open(func() (config.Values, error) {
		traits, err = bolt.Open(l.ctx, l.info, b)
		return traits.Config, err
	})
	if err != nil {
		return err
	}
	b.configure(traits)
	err = l.serve(b, b.drive, bolt.Close)
	return b.wrapUp(err)
}

func (b *boltLife) configure(traits component.BoltTraits) {
	b.mu.Lock()
	defer b.mu.Unlock()
	limits := b.settings.Load()
	b.traits, b.nextTick = traits, time.Now().Add(limits.tick)
	usual := boltCallTime
	if b.state != nil {
		usual = stateCallTime
	}
	b.size = newSizer(cmp.Or(b.spec.Batch.Max, maxBoltBatch), cmp.Or(traits.CallTime, usual), limits.callTimeout)
	if b.spec.Batch.Wait > 0 {
		b.size.limit = b.size.max
	}
	if b.flow.exactlyOnce {
		b.publisher, _ = b.bolt.(component.Publisher)
	}
}

// checkFit says why the topology cannot use a bolt with these traits.
func (b *boltLife) checkFit() error {
	_, holdsState := b.bolt.(component.StateHolder)
	switch traits := b.traits; {
	case b.info.Concurrency > 1 && !traits.Concurrent:
		return unfit("it takes one call at a time, so `concurrency` must be 1; use `parallelism` instead")
	case traits.Finish && len(b.flow.backLinks) > 0:
		return unfit("it has `finish`, but the topology has a cycle, so its input has no end; flush on ticks instead")
	case b.state != nil && (!traits.State || !holdsState):
		return unfit("it has `state`, which needs one of Rainband's SDKs; Storm's protocol cannot carry it")
	case b.state != nil && (traits.ManualAck || b.info.Concurrency > 1):
		return unfit("it has `state`, so each call must settle its own tuples: use automatic acks, and no `concurrency`")
	case b.windows != nil && !traits.Windows:
		return unfit("it has a `window`, so it must define `process_window`, with one of Rainband's SDKs")
	}
	return nil
}

func (b *boltLife) drive() error {
	if err := b.checkFit(); err != nil {
		return err
	}
	if err := b.loadState(); err != nil {
		return err
	}
	b.markStarted()
	for b.alive() {
		p := planner{boltLife: b, time: time.Now()}
		b.mu.Lock()
		next := p.plan()
		b.mu.Unlock()
		if next == nil {
			b.sleep(timerAt(p.retry))
			continue
		}
		if err := next(); err != nil {
			return err
		}
		if !b.traits.Pipelined && !b.traits.Concurrent {
			b.Flush()
		}
	}
	return nil
}

func (b *boltLife) openCall(kind callKind, d *delivery, now time.Time) component.CallID {
	b.lastCall++
	c := &call{id: b.lastCall, kind: kind, delivery: d, began: now, lastProgress: b.now()}
	if d != nil {
		d.call = c
	}
	b.calls = append(b.calls, c)
	b.timeCalls(nil)
	return c.id
}

// underWay returns the calls that the bolt has started on.
func (b *boltLife) underWay() []*call { return b.calls[:min(len(b.calls), b.info.Concurrency)] }

func (b *boltLife) inHand() (int, bool) {
	calling := len(b.calls) > 0 && (b.calls[0].kind != tickCall || b.passed.Load() != 0)
	return b.held.tuples, calling || b.held.tuples > 0 || !b.unsaved.empty() || len(b.sink.committed) > 0
}

// wrapUp fails what a life leaves unsettled, and returns the error that it ends with.
func (b *boltLife) wrapUp(err error) error {
	b.mu.Lock()
	if err != nil && !isFatal(err) && b.flow.running.Err() == nil {
		if b.keepsTotals() {
			err = lostTotals(fmt.Errorf("it ended: %w", err))
		} else {
			b.failRest(err)
		}
	}
	b.worked, b.task.life = b.ackedAny, nil
	b.blocked.SetLoad(0)
	b.finishing = len(b.calls) > 0 && b.calls[0].kind == finishCall
	b.mu.Unlock()
	b.Flush()
	return err
}
