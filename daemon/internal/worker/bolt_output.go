package worker

import (
	"fmt"
	"slices"
	"time"

	"rainband/multilang/component"
)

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
	for len(ids) > 0 {
		run := 1
		d, position := b.held.find(ids[0])
		if d == nil {
			b.unknown(ids[0], "acked")
		} else if b.state == nil { // with state, only the end of the call acks
			for run < len(ids) && ids[run] == ids[0]+component.TupleID(run) && position+run < len(d.settled) && !d.settled[position+run] {
				run++
			}
			b.ack(d, position, position+run)
		}
		ids = ids[run:]
	}
}

func (b *boltLife) ack(d *delivery, from, to int) {
	if d.unsettled == 0 {
		return
	}
	if count := d.ack(from, to, b.acksFor(d)); count > 0 {
		b.acked.Add(uint64(count))
		b.ackedAny = true
		b.noteSuccess(d, to)
		b.noteSettled(d, count)
	}
}

// acksFor returns where the acks of a delivery go: those of a stateful bolt's input wait for a save.
func (b *boltLife) acksFor(d *delivery) *news {
	if b.flow.tracking && d.kind == component.InputBatch && b.spec.Stateful() {
		return &b.unsaved
	}
	return &b.news
}

func (b *boltLife) noteSettled(d *delivery, count int) {
	if d.unsettled == 0 && d.waiting != nil {
		b.sendWaiting(d)
	}
	now := b.now()
	if d.call != nil {
		d.call.lastProgress = now
	}
	if b.held.noteSettled(d, count, now); d.unsettled == 0 {
		b.observe(&b.process, d.given, min(count, 1)*len(d.settled))
		b.wake.raise()
	}
}

func (b *boltLife) Reject(cause error, ids ...component.TupleID) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, id := range ids {
		b.reject(cause, id)
	}
}

func (b *boltLife) reject(cause error, id component.TupleID) {
	d, position := b.held.find(id)
	if d == nil {
		b.unknown(id, "rejected")
	}
	if d == nil || d.isVoid() {
		return
	}
	if d.call != nil {
		d.call.aborted = true
	}
	b.deadLetter(d, position, cause)
	if s := &d.spans[d.spanOf(position)]; s.root.task != 0 {
		b.awaitLetters = append(b.awaitLetters, s.hold())
	}
	b.noteSettled(d, d.ack(position, position+1, b.acksFor(d)))
}

func (b *boltLife) deadLetter(d *delivery, position int, cause error) {
	b.letters = append(b.letters, b.letterFor(b.flow.owners[d.from], d.streamName(), d.tuples.At(position), cause))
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
		if b.state != nil {
			count = 0
		}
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
	if b.state != nil {
		err = b.conclude(c, err)
	}
	for i := 0; err == nil && i < len(c.emits); i++ {
		b.emit(c.emits[i].checked, c.emits[i].anchoring)
	}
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
	b.timeCalls(c)
	if next := b.info.Concurrency - 1; i <= next && next < len(b.calls) { // a pipelined call starts now
		b.calls[next].began, b.calls[next].lastProgress = now, b.now()
	}
}
