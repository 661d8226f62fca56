package worker

import (
	"time"

	"rainband/daemon/internal/worker/checkpoint"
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

// step is something to do with a bolt, outside task.mu.
type step func() error

// again is the step after planning has itself changed something.
func again() error { return nil }

// planner decides a bolt's next step. It holds task.mu.
type planner struct {
	*boltLife
	time  time.Time
	queue backlog
	// records and settled are the origin's. Acks come in without task.mu, so they are read once: otherwise
	// windows could wait for records that the end of input, a moment later, finds settled.
	records int
	settled bool
	// retry is when to plan again if there is no step, and nothing wakes the task first.
	retry time.Time
}

func (p *planner) plan() step {
	p.records, p.settled = p.origin.pending()
	p.queue = p.inbox.backlog()
	for _, consider := range [...]func(*planner) step{
		(*planner).correctState, (*planner).saveAlone, (*planner).publish,
		(*planner).fire, (*planner).passOn, (*planner).tick, (*planner).process,
	} {
		if next := consider(p); next != nil {
			return next
		}
	}
	return nil
}

// due reports whether a time has come. If not, planning is tried again then.
func (p *planner) due(at time.Time) bool {
	if p.time.Before(at) && (p.retry.IsZero() || at.Before(p.retry)) {
		p.retry = at
	}
	return !p.time.Before(at)
}

// aligned reports whether every sender's marker has come, and the bolt has been given all that was ahead of them.
func (p *planner) aligned() bool {
	return p.queue.marker != 0 && p.queue.tuples == 0 && len(p.calls) == 0
}

// passOn finishes the bolt, and passes a marker on once everything before it has settled.
func (p *planner) passOn() step {
	if !p.aligned() {
		return nil
	}
	marker, settled := p.queue.marker, p.settled
	// The records that would tell an outage from bad input, or end it, are behind the barrier.
	if !settled && !marker.Ends() && p.postponesBarrier() {
		marker, settled = checkpoint.Unsettled, true
	}
	switch {
	case p.finishesAt(marker) && (settled || p.held.tuples > 0):
		p.split = marker == checkpoint.Suspend && p.flow.options.SplitTotals != 0
		id := p.openCall(finishCall, nil, p.time)
		return func() error { return p.bolt.Finish(id) }
	case !settled || p.held.tuples > 0:
		if p.blockedSince == 0 && p.held.tuples > 0 && p.flow.exactlyOnce {
			p.blockedSince = max(p.now(), 1)
		}
		return nil
	case !p.flushed():
		return func() error { p.Flush(); return nil }
	case p.flow.exactlyOnce && p.saving(): // a barrier may overtake the keeper's answer about the last
	case p.passed.Load() == 0:
		if p.blockedSince = 0; !marker.Ends() {
			p.inbox.passBarrier()
		}
		return func() error {
			p.passMarker(marker, func() (*checkpoint.Part, func(uint64)) { return p.checkpointPart(marker) })
			return nil
		}
	case !p.saving() && !p.hasUnsaved() && len(p.sink.committed) == 0:
		p.markEnded()
	}
	return nil
}

func (p *planner) hasRoom() bool {
	most := p.info.Concurrency
	if most == 1 && p.traits.Pipelined && p.state == nil {
		most = 2
	}
	return len(p.calls) == 0 || (len(p.calls) < most && p.calls[len(p.calls)-1].kind == processCall)
}

func (p *planner) tick() step {
	every := p.settings.Load().tick
	// Ticks stop at a marker, but for a bolt that may be waiting for one to flush.
	stopped := p.queue.marker != 0 && p.queue.tuples == 0 && p.held.tuples == 0
	if every == 0 || stopped || p.publisher != nil || !p.hasRoom() || p.awaitsSave() || !p.due(p.nextTick) {
		return nil
	}
	if len(p.calls) > 0 && p.info.Concurrency > 1 { // a tick runs alone, so nothing else may start
		p.queue.tuples = 0
		return nil
	}
	if p.nextTick = p.nextTick.Add(every); p.nextTick.Before(p.time) {
		p.nextTick = p.time.Add(every)
	}
	id := p.openCall(tickCall, nil, p.time)
	return func() error { return p.bolt.Tick(id) }
}

// mustWait reports whether queued tuples have to wait, to be apart from others or for more to join them.
func (p *planner) mustWait() bool {
	if (p.queue.care.limit > 0 || p.groupLimit > 0) && !p.joinsGroup() {
		if len(p.calls) > 0 {
			return true
		}
		if p.held.tuples > 0 && !p.hoards {
			if p.hoards = p.due(p.lastDone.Add(isolationPatience)); !p.hoards {
				return true
			}
		}
	}
	full := p.queue.tuples >= p.size.limit || p.queue.bytes >= min(maxBatchBytes, p.flow.queueBytes)
	gathering := !full && !p.queue.own && p.queue.care.limit == 0 && p.queue.marker == 0 && p.flow.ending.Load() == 0
	return gathering && !p.due(p.queue.since.Add(p.spec.Batch.Wait))
}

// joinsGroup reports whether the queued replays fit in with those that the bolt holds after their call.
func (p *planner) joinsGroup() bool {
	return len(p.calls) == 0 && p.held.tuples < min(p.queue.care.limit, p.groupLimit)
}

func (p *planner) process() step {
	switch {
	case p.queue.tuples == 0:
		return nil
	case p.publisher != nil:
		return p.gatherOutput()
	case p.windows != nil && !p.queue.own:
		return p.addToWindows()
	case (!p.hasRoom() && !p.mayOverlap()) || p.held.bytes >= maxHeldBytes || p.mustWait():
		return nil
	case p.holdsTotals() && !p.volatile && !p.flow.exactlyOnce:
		return p.declareTotals()
	case p.volatile && p.saving() && !p.ackedAny:
		return nil
	}
	limit := p.size.limit
	if p.spec.Batch.Wait == 0 { // leave the other calls their share
		limit = min(limit, (p.queue.tuples+p.info.Concurrency-1)/p.info.Concurrency)
	}
	if p.joinsGroup() {
		limit = min(limit, min(p.queue.care.limit, p.groupLimit)-p.held.tuples)
	} else if p.queue.care.limit > 0 {
		limit = min(limit, p.queue.care.limit)
	}
	d, repay := p.deliver(limit, p.size.limit*p.info.Concurrency)
	if d == nil {
		return nil
	}
	p.groupLimit = d.care.limit
	id := p.openCall(processCall, d, p.time)
	given := component.Batch{Kind: d.kind, Component: p.flow.owners[d.from], Stream: d.stream, Task: d.from, First: d.first, Tuples: d.tuples}
	return func() error {
		repay()
		return p.bolt.Process(id, given)
	}
}

// deliver takes up to limit tuples in hand, or none while the task's own retries hold its input back.
// repay returns their credit, for a task that gets through perCall tuples at a time.
func (p *planner) deliver(limit, perCall int) (d *delivery, repay func()) {
	if !p.queue.own && (p.flow.exactlyOnce || p.windows != nil) {
		if limit = p.origin.admit(limit); limit == 0 {
			return nil, nil
		}
	}
	room := maxBatchBytes
	if p.traits.CallTime > 0 {
		room = costlyBatchBytes
	}
	parts := p.inbox.take(p.queue.own, limit, room)
	d = newDelivery(merge(parts), p.nextID)
	p.nextID += component.TupleID(d.unsettled)
	p.held.add(d)
	p.groupFailing = 0
	return d, func() { p.flow.repay(p.id, parts, queuedCalls*perCall) }
}
