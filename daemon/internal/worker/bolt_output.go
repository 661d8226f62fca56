package worker

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"rainband/daemon/internal/topology"
	"rainband/multilang/component"
)

func (b *boltLife) Emit(emission component.Emission, anchoring component.Anchoring) [][]int {
	b.mu.Lock()
	defer b.mu.Unlock()
	e := b.check(&emission)
	switch count := emission.Tuples.Len(); {
	case count == 0:
	case anchoring.Counts != nil:
		b.emitEach(&e, anchoring.First, anchoring.Counts)
	case len(anchoring.All) > 0:
		b.emitAnchored(&e, 0, count, anchoring.All)
	default:
		b.emitNew(&e, 0, count, !anchoring.Untracked)
	}
	return e.receivers
}

func (b *boltLife) emitNew(e *checked, from, to int, tracked bool) {
	tracked = tracked && b.worker.top.Guarantee != topology.AtMostOnce
	b.emitRecords(e, from, to, &emitted{}, func(int) bool { return tracked })
}

// emitEach is the hot path: a run of tuples for each input, in order.
func (b *boltLife) emitEach(e *checked, first component.TupleID, counts []int) {
	var d *delivery
	from, sent := 0, 0
	for i, count := range counts {
		if count == 0 {
			continue
		}
		id := first + component.TupleID(i)
		if d == nil || id-d.first >= component.TupleID(len(d.settled)) {
			d, _ = b.held.find(id)
		}
		if d == nil || d.settled[id-d.first] || e.problems != nil {
			b.emitAnchored(e, from, from+count, []component.TupleID{id})
		} else {
			s := &d.spans[d.spanOf(int(id-d.first))]
			b.out.add(e.dest, &e.Tuples, from, from+count, anchor{s.root, d.care, &s.edge}, e.receivers)
			sent += count
		}
		from += count
	}
	b.emitted.Add(uint64(sent))
}

func (b *boltLife) emitAnchored(e *checked, from, to int, ids []component.TupleID) {
	if err := e.problem(from, to); err != nil && slices.ContainsFunc(ids, b.isOpen) {
		b.fail(err, ids)
		return
	}
	var parents []*span
	var needed care
	open, failed := 0, 0
	for _, id := range ids {
		d, position := b.held.find(id)
		if d == nil {
			if !b.unknown(id, "anchored an emit to") {
				failed++
			}
			continue
		}
		open++
		needed = needed.and(d.care)
		if s := &d.spans[d.spanOf(position)]; s.root.task != 0 && (len(parents) == 0 || parents[len(parents)-1].root != s.root) {
			parents = append(parents, s)
		}
	}
	switch {
	case failed == len(ids): // the replay will emit it again
	case open == 0: // it was acked too early to be covered, so it is a record of its own
		b.emitNew(e, from, to, true)
	case len(parents) == 0:
		b.emitNew(e, from, to, false)
	case len(parents) == 1:
		b.send(e, from, to, anchor{parents[0].root, needed, &parents[0].edge})
	default:
		b.emitJoined(e, from, to, parents, needed)
	}
}

// emitJoined puts the tuples in a new tree of this task's, which holds one edge in each parent's.
func (b *boltLife) emitJoined(e *checked, from, to int, parents []*span, needed care) {
	holds := make([]update, len(parents))
	for i, parent := range parents {
		holds[i] = parent.hold()
	}
	b.origin.join(holds, func(joined root) (edges uint64) {
		b.send(e, from, to, anchor{joined, needed, &edges})
		return edges
	}, &b.news)
}

// hold adds an edge to a span, which keeps its tree open until the returned update is applied.
func (s *span) hold() update {
	edge := rand.Uint64()
	s.edge ^= edge
	return update{s.root, edge}
}

func (b *boltLife) isOpen(id component.TupleID) bool {
	d, _ := b.held.find(id)
	return d != nil
}

// unknown warns of the use of a settled id. It reports false for an id that is known to have failed.
func (b *boltLife) unknown(id component.TupleID, verb string) bool {
	deliberate, failed := b.recentlyFailed[id]
	if (deliberate || !failed) && !b.warned[verb] {
		b.warned[verb] = true
		b.log.Warn(fmt.Sprintf("the bolt %s a tuple that is already settled, or unknown", verb))
	}
	return !failed
}

func (b *boltLife) Ack(ids ...component.TupleID) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, id := range ids {
		if d, position := b.held.find(id); d != nil {
			b.ack(d, position, position+1)
		} else {
			b.unknown(id, "acked")
		}
	}
}

func (b *boltLife) ack(d *delivery, from, to int) {
	if d.unsettled == 0 {
		return
	}
	if count := d.ack(from, to, &b.news); count > 0 {
		b.acked.Add(uint64(count))
		b.ackedAny, b.streak = true, 0
		b.noteSettled(d, count)
	}
}

func (b *boltLife) noteSettled(d *delivery, count int) {
	now := b.now()
	if d.call != nil {
		d.call.lastProgress = now
	}
	if b.held.noteSettled(d, count, now); d.unsettled == 0 {
		b.wake.raise()
	}
}

func (b *boltLife) Reject(cause error, ids ...component.TupleID) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, id := range ids {
		d, position := b.held.find(id)
		if d == nil {
			b.unknown(id, "rejected")
			continue
		}
		b.deadLetter(d, position, cause)
		if s := &d.spans[d.spanOf(position)]; s.root.task != 0 {
			b.awaitLetters = append(b.awaitLetters, s.hold())
		}
		b.noteSettled(d, d.ack(position, position+1, &b.news))
	}
}

func (b *boltLife) deadLetter(d *delivery, position int, cause error) {
	b.letters = append(b.letters, b.letterFor(b.worker.owners[d.from], d.stream, d.tuples.At(position), cause))
}

func (b *boltLife) Extend(allow time.Duration, ids ...component.TupleID) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, id := range ids {
		if d, _ := b.held.find(id); d != nil {
			d.heldSince, d.allowed = b.now(), allow
			if d.call != nil {
				d.call.lastProgress, d.call.allowed = b.now(), allow
			}
		}
	}
}

func (b *boltLife) findCall(id component.CallID) int {
	return slices.IndexFunc(b.calls, func(c *call) bool { return c.id == id })
}

func (b *boltLife) Progress(id component.CallID, count int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if i := b.findCall(id); i >= 0 {
		b.advance(b.calls[i], count)
	}
}

func (b *boltLife) advance(c *call, count int) {
	c.lastProgress = b.now()
	if d := c.delivery; d != nil && count > c.finished {
		count = min(count, len(d.settled))
		if !b.traits.ManualAck {
			b.ack(d, c.finished, count)
		}
		c.finished, c.allowed = count, 0
	}
}

func (b *boltLife) Done(id component.CallID, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	defer b.wake.raise()
	i := b.findCall(id)
	if i < 0 {
		return
	}
	c, now := b.calls[i], time.Now()
	switch d := c.delivery; {
	case d != nil:
		if err != nil {
			b.fail(err, d.openIDs())
		}
		b.advance(c, len(d.settled))
		d.call, d.heldSince, b.lastDone = nil, b.now(), now
		if b.spec.Batch.Wait == 0 {
			b.size.observe(len(d.settled), now.Sub(c.began))
		}
	case c.kind == finishCall && err != nil:
		b.cancel(component.FatalError{Err: fmt.Errorf("`finish` failed: %w", err)})
	case c.kind == finishCall:
		b.finished = true
	case err != nil:
		b.report(err)
	}
	b.calls = slices.Delete(b.calls, i, i+1)
	if next := b.info.Concurrency - 1; i <= next && next < len(b.calls) { // a pipelined call starts now
		b.calls[next].began, b.calls[next].lastProgress = now, b.now()
	}
}
