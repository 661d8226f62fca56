package worker

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"rainband/daemon/internal/config"
	"rainband/multilang/component"
)

const (
	// maxHeldBytes stops the feeding of a bolt that holds this much unsettled.
	maxHeldBytes = 64 << 20
	// isolationPatience is how long a bolt may hold tuples before we stop waiting to isolate replays.
	isolationPatience = 5 * time.Second
	// queuedCalls is how many calls' worth of tuples may wait in the inbox, from each worker.
	queuedCalls = 4
)

// boltTask is what a bolt task remembers across the lives of its component.
type boltTask struct {
	finished bool
	// streak counts the different records that have failed since the last success. Guarded by task.mu.
	streak     int
	lastFailed root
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
	finished int // tuples
	// began is real time, for sizing. lastProgress is on the task's clock; allowed replaces the timeout.
	began                 time.Time
	lastProgress, allowed time.Duration
}

// boltLife drives one life of a bolt. bolt_output.go makes it the bolt's [component.BoltOutput].
type boltLife struct {
	*life
	*boltTask
	bolt   component.Bolt
	traits component.BoltTraits
	// nextTick belongs to the driving goroutine.
	nextTick time.Time

	// Guarded by task.mu.
	size     sizer
	calls    []*call // oldest first
	lastCall component.CallID
	lastDone time.Time
	nextID   component.TupleID
	held     held
	// isolating says that the newest delivery is a replay, which nothing may join.
	isolating bool
	// hoards says that the bolt holds tuples for too long to be given replays in isolation.
	hoards bool
	// groupFailing is the size of the group of held tuples that the bolt is failing one by one.
	groupFailing int
	ackedAny     bool
	// recentlyFailed is true for an id that the bolt failed itself, and false for one that the worker did.
	recentlyFailed map[component.TupleID]bool
	lastReported   string
	warned         map[string]bool
}

func (t *boltTask) live(l *life) error {
	bolt, err := l.worker.options.Factory.Bolt(l.spec)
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
	b.size = newSizer(cmp.Or(b.spec.Batch.Max, maxBoltBatch), cmp.Or(traits.CallTime, boltCallTime), limits.callTimeout)
	if b.spec.Batch.Wait > 0 {
		b.size.limit = b.size.max
	}
}

// unfit says why the topology cannot use a bolt with these traits.
func (b *boltLife) unfit() error {
	switch {
	case b.info.Concurrency > 1 && !b.traits.Concurrent:
		return errors.New("it takes one call at a time, so `concurrency` must be 1; use `parallelism` instead")
	case b.traits.Finish && len(b.worker.backLinks) > 0:
		return errors.New("it has `finish`, but the topology has a cycle, so its input has no end; flush on ticks instead")
	}
	return nil
}

func (b *boltLife) drive() error {
	if err := b.unfit(); err != nil {
		return component.FatalError{Err: err}
	}
	b.markStarted()
	for b.alive() {
		b.mu.Lock()
		step, retryAt := b.plan(time.Now())
		b.mu.Unlock()
		var timer <-chan time.Time
		if !retryAt.IsZero() {
			timer = time.After(time.Until(retryAt))
		}
		if step == nil {
			b.sleep(timer)
			continue
		}
		if err := step(); err != nil {
			return err
		}
		if !b.traits.Pipelined && !b.traits.Concurrent {
			b.Flush()
		}
	}
	return nil
}

// plan returns the next thing to do with the bolt, or else when to look again if nothing wakes the
// task first. It needs task.mu.
func (b *boltLife) plan(now time.Time) (step func() error, retryAt time.Time) {
	queue := b.inbox.backlog()
	drained := queue.ended && queue.tuples == 0 && len(b.calls) == 0 && (b.held.tuples == 0 || b.wantsFinish())
	switch {
	case drained && b.wantsFinish():
		id := b.openCall(finishCall, nil, now)
		return func() error { return b.bolt.Finish(id) }, retryAt
	case drained && !b.ended.Load() && b.settled():
		return func() error { b.endIfSettled(); return nil }, retryAt
	case !b.hasRoom():
		return nil, retryAt
	}
	// Ticks stop at the end of input, but for a bolt that may be waiting for one to flush.
	if every := b.settings.Load().tick; every > 0 && !drained {
		if retryAt = b.nextTick; !now.Before(retryAt) {
			return b.planTick(now, every), time.Time{}
		}
	}
	if queue.tuples == 0 || b.held.bytes >= maxHeldBytes {
		return nil, retryAt
	}
	if wait, until := b.mustWait(queue, now); wait {
		if retryAt.IsZero() || (!until.IsZero() && until.Before(retryAt)) {
			retryAt = until
		}
		return nil, retryAt
	}
	return b.planProcess(queue, now), time.Time{}
}

func (b *boltLife) wantsFinish() bool { return b.traits.Finish && !b.finished }

func (b *boltLife) settled() bool {
	_, settled := b.origin.pending()
	return settled && b.flushed()
}

func (b *boltLife) hasRoom() bool {
	most := b.info.Concurrency
	if most == 1 && b.traits.Pipelined {
		most = 2
	}
	return len(b.calls) == 0 || (len(b.calls) < most && b.calls[len(b.calls)-1].kind == processCall)
}

func (b *boltLife) planTick(now time.Time, every time.Duration) func() error {
	if len(b.calls) > 0 && b.info.Concurrency > 1 {
		return nil // a tick runs alone
	}
	if b.nextTick = b.nextTick.Add(every); b.nextTick.Before(now) {
		b.nextTick = now.Add(every)
	}
	id := b.openCall(tickCall, nil, now)
	return func() error { return b.bolt.Tick(id) }
}

// mustWait reports whether queued tuples have to wait, and until when if only time is needed.
func (b *boltLife) mustWait(queue backlog, now time.Time) (wait bool, until time.Time) {
	if queue.care.limit > 0 || b.isolating {
		if len(b.calls) > 0 {
			return true, until
		}
		if b.held.tuples > 0 && !b.hoards {
			if until = b.lastDone.Add(isolationPatience); now.Before(until) {
				return true, until
			}
			b.hoards = true
		}
	}
	until = queue.since.Add(b.spec.Batch.Wait)
	return queue.care.limit == 0 && queue.tuples < b.size.limit && !queue.ended && now.Before(until), until
}

func (b *boltLife) planProcess(queue backlog, now time.Time) func() error {
	limit := b.size.limit
	if b.spec.Batch.Wait == 0 { // leave the other calls their share
		limit = min(limit, (queue.tuples+b.info.Concurrency-1)/b.info.Concurrency)
	}
	if b.isolating = queue.care.limit > 0; b.isolating {
		limit = min(limit, queue.care.limit)
	}
	parts := b.inbox.take(limit)
	room := queuedCalls * b.size.limit * b.info.Concurrency
	d := newDelivery(merge(parts), b.nextID)
	b.nextID += component.TupleID(d.unsettled)
	b.held.add(d)
	b.groupFailing = 0
	id := b.openCall(processCall, d, now)
	given := component.Batch{Component: b.worker.owners[d.from], Stream: d.stream, Task: d.from, First: d.first, Tuples: d.tuples}
	return func() error {
		if mark := b.worker.options.OnTotals; mark != nil && b.traits.Finish && given.First == 1 {
			if err := mark(b.spec.ID); err != nil {
				return component.FatalError{Err: err}
			}
		}
		b.worker.repay(b.id, parts, room)
		return b.bolt.Process(id, given)
	}
}

func (b *boltLife) openCall(kind callKind, d *delivery, now time.Time) component.CallID {
	b.lastCall++
	c := &call{id: b.lastCall, kind: kind, delivery: d, began: now, lastProgress: b.now()}
	if d != nil {
		d.call = c
	}
	b.calls = append(b.calls, c)
	return c.id
}

// underWay returns the calls that the bolt has started on.
func (b *boltLife) underWay() []*call { return b.calls[:min(len(b.calls), b.info.Concurrency)] }

func (b *boltLife) inHand() (int, bool) {
	return b.held.tuples, b.held.tuples > 0 || (len(b.calls) > 0 && (b.calls[0].kind != tickCall || b.ended.Load()))
}

func (b *boltLife) keepsTotals() bool { return b.wantsFinish() && b.ackedAny }

// wrapUp fails what a life leaves unsettled, and returns the error that it ends with.
func (b *boltLife) wrapUp(err error) error {
	b.mu.Lock()
	if err != nil && b.worker.running.Err() == nil {
		if b.keepsTotals() {
			err = component.FatalError{Err: fmt.Errorf("it keeps totals for `finish` in memory, and they were lost when it ended: %w", err)}
		} else {
			b.failRest(err)
		}
	}
	b.worked, b.task.life = b.ackedAny, nil
	b.mu.Unlock()
	b.Flush()
	return err
}
