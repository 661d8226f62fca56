package worker

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"time"

	"rainband/daemon/internal/worker/checkpoint"
	"rainband/daemon/internal/worker/grouping"
	"rainband/multilang/component"
)

// This file makes each call of a stateful bolt a transaction. The worker's copy of the state, and what
// leaves the task, change only when a call ends with no failure.

// transaction is what a call has done that is not yet applied.
type transaction struct {
	emits   []stagedEmit
	changes []change
	// aborted says that a tuple failed; flaw, that the changes themselves cannot be kept.
	aborted bool
	flaw    error
	// void says that it started on changes that have been undone. Nothing that it does counts, not even a failure.
	void bool
}

// minOverlap is the size from which calls gain by overlapping.
const minOverlap = 1024

// mayOverlap reports whether a stateful bolt may get its next call while it has one open, so that it need not
// wait for the worker to apply that. Whatever else is due waits for a gap between calls, and so ends the overlap.
func (p *planner) mayOverlap() bool {
	if p.state == nil || !p.traits.Pipelined || len(p.calls) != 1 || p.queue.own || p.queue.tuples < minOverlap || p.records > 0 {
		return false
	}
	open := p.calls[0]
	if open.delivery == nil || len(open.delivery.settled) < minOverlap || open.aborted || open.void {
		return false
	}
	_, _, expires := p.state.Oldest()
	return (expires.IsZero() || !p.due(expires)) && (p.settings.Load().tick == 0 || !p.due(p.nextTick))
}

func (d *delivery) isVoid() bool { return d != nil && d.call != nil && d.call.void }

type stagedEmit struct {
	*checked
	anchoring component.Anchoring
}

// change sets a key, or deletes it if value is nil. given is the key as the bolt spelt it.
type change struct{ key, given, value []byte }

var errStateOutsideCall = errors.New("it changed its state outside any call, where the change cannot be saved")

// SetState and ForgetState implement [component.StateOutput].
func (b *boltLife) SetState(entries component.Tuples) { b.stageChanges(&entries, "key", "value") }
func (b *boltLife) ForgetState(keys component.Tuples) { b.stageChanges(&keys, "key") }

func (b *boltLife) stageChanges(given *component.Tuples, fields ...string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.state == nil || len(b.calls) == 0 {
		b.cancel(errStateOutsideCall)
		return
	}
	c, problems := b.calls[0], given.Check(fields)
	var entries component.Tuples
	entries.AppendRange(given, 0, given.Len())
	c.changes = slices.Grow(c.changes, entries.Len())
	var values [][]byte
	for i := range entries.Len() {
		if entries.At(i)[0] == '[' {
			values = entries.At(i).Values(values[:0])
		}
		if problems != nil && problems[i] != nil {
			c.flaw = fmt.Errorf("cannot keep %.200s in its state: %w", bytes.ToValidUTF8(entries.At(i), nil), problems[i])
			if b.lastReported != "" {
				c.flaw = fmt.Errorf("%w\n%s", c.flaw, b.lastReported)
			}
			// The key itself may be unreadable, so only a fresh copy of the state is sure to be right.
			if len(values) == 0 || new(component.Tuples).Append(slices.Concat([]byte("["), values[0], []byte("]"))) != nil {
				b.cancel(c.flaw)
				return
			}
			values = values[:1]
		}
		next := change{key: component.Canonical(values[0]), given: values[0]}
		if len(values) > 1 {
			next.value = values[1]
		}
		if owner := checkpoint.Owner(b.spec, checkpoint.StateSpace, grouping.Hash(next.key)); owner != b.info.Index {
			c.flaw = fmt.Errorf("the state key %.200s belongs to task %d; a bolt's state is keyed by its grouping value", next.given, b.spec.FirstTask+owner)
		}
		c.changes = append(c.changes, next)
	}
}

// conclude applies a stateful bolt's call, or undoes it. It returns the error that the call ends with.
func (b *boltLife) conclude(c *call, err error) error {
	if c.void {
		c.aborted, err = true, nil
	}
	if err == nil && !c.aborted {
		err = c.flaw
	}
	if err == nil && !c.aborted {
		now := time.Now()
		for _, change := range c.changes {
			b.state.Set(change.key, change.value, now)
		}
		b.checkSize()
		return nil
	}
	for _, later := range b.calls[1:] {
		later.void = true
	}
	for _, change := range c.changes {
		b.stale = append(b.stale, change.given)
	}
	if c.emits = nil; err == nil && c.delivery != nil {
		b.redeliver(c.delivery)
	}
	return err
}

// redeliver queues again the tuples whose work was undone through no fault of theirs.
func (b *boltLife) redeliver(d *delivery) {
	if d.unsettled == 0 {
		return
	}
	rest := &batch{label: d.label}
	rest.own = true
	for _, id := range d.openIDs() {
		position := int(id - d.first)
		rest.tuples.AppendRange(&d.tuples, position, position+1)
		if s, last := &d.spans[d.spanOf(position)], len(rest.spans)-1; last >= 0 && rest.spans[last].root == s.root {
			rest.spans[last].count++
		} else {
			rest.spans = append(rest.spans, span{s.root, s.hold().edges, 1})
		}
	}
	b.inbox.put(rest, !d.isVoid()) // they keep their place, which for a void call is behind the call before it
	b.noteSettled(d, d.ack(0, len(d.settled), &b.news))
}

// appendEntry adds [key, value], or [key] if value is nil. Both are valid JSON.
func appendEntry(to *component.Tuples, key, value []byte) {
	if value == nil {
		to.AppendValues(key)
	} else {
		to.AppendValues(key, value)
	}
}

// loadState gives a new life of the bolt its copy.
func (b *boltLife) loadState() error {
	holder, _ := b.bolt.(component.StateHolder)
	if b.state == nil {
		return nil
	}
	var entries component.Tuples
	for key, value := range b.state.All() { // no call is open, so nothing changes it
		if appendEntry(&entries, []byte(key), value); entries.Size() >= maxBatchBytes {
			if err := holder.SetState(entries); err != nil {
				return err
			}
			entries = component.Tuples{}
		}
	}
	if entries.Len() == 0 {
		return nil
	}
	return holder.SetState(entries)
}

// correctState brings the bolt's copy back into line with the worker's.
func (p *planner) correctState() step {
	if len(p.stale) == 0 || len(p.calls) > 0 {
		return nil
	}
	var entries, gone component.Tuples
	for _, key := range p.stale {
		if value := p.state.Get(component.Canonical(key)); value != nil {
			appendEntry(&entries, key, value)
		} else {
			appendEntry(&gone, key, nil)
		}
	}
	p.stale = nil
	holder, _ := p.bolt.(component.StateHolder)
	return func() error { return errors.Join(holder.SetState(entries), holder.ForgetState(gone)) }
}
