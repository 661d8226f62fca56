package worker

import (
	"rainband/daemon/internal/worker/checkpoint"
	"rainband/daemon/internal/worker/window"
	"rainband/multilang/component"
)

// This file feeds a task's windows, and turns windows that are due and keys that have expired into
// records of the task's own. Those are delivered, retried and dead-lettered like any tuple.

func (t *task) windowSources() []window.Source {
	var sources []window.Source
	for _, edge := range t.spec.Inputs {
		from := t.flow.top.Component(edge.From)
		source := window.Source{Component: from.ID, Stream: edge.Stream, Fields: from.Outputs[edge.Stream]}
		if t.spec.Keyed() {
			source.KeyFields = edge.Fields
		}
		for _, source.Task = range from.TaskIDs() {
			sources = append(sources, source)
		}
	}
	return sources
}

func (p *planner) addToWindows() step {
	// Input waits while the bolt is behind, or a save is, so that windows that are due cannot pile up.
	if p.awaitsSave() {
		return nil
	}
	d, repay := p.deliver(maxBoltBatch, maxBoltBatch/queuedCalls)
	if d == nil {
		return nil
	}
	add := p.windows.Add
	if d.care.overtaking {
		add = p.windows.AddOvertaking
	}
	for _, refusal := range add(d.from, d.stream, &d.tuples, p.time) {
		id := d.first + component.TupleID(refusal.Index)
		if refusal.Late {
			p.late.Add(1)
		}
		if stream := p.spec.Window.Late; refusal.Late && stream != "" {
			e := p.check(&component.Emission{Stream: stream, Tuples: d.tuples.Slice(refusal.Index, refusal.Index+1)})
			p.emitAnchored(&e, 0, 1, []component.TupleID{id})
		} else {
			p.report(refusal.Cause)
			p.reject(refusal.Cause, id)
		}
	}
	if d.unsettled > 0 {
		p.noteSettled(d, d.ack(0, len(d.settled), p.acksFor(d)))
	}
	p.checkSize()
	return func() error { repay(); p.Flush(); return nil }
}

// fire makes records of what is due.
func (p *planner) fire() step {
	marker := p.queue.marker
	// At a barrier the task only settles. After the last one it changes nothing.
	closed := p.passed.Load() != 0 && (p.flow.exactlyOnce || marker != checkpoint.Final)
	if !p.spec.Stateful() || p.queue.own || closed || p.awaitsSave() {
		return nil
	}
	stopping := marker != 0 && p.queue.tuples == 0
	if p.windows != nil && (!stopping || marker == checkpoint.Final) {
		if next := p.fireWindows(stopping); next != nil {
			return next
		}
	}
	if p.state != nil && !stopping && len(p.calls) == 0 {
		return p.expireKeys()
	}
	return nil
}

func (p *planner) fireWindows(ended bool) step {
	for _, from := range p.inbox.finalSenders() {
		p.windows.EndSource(from)
	}
	if ended {
		p.windows.End()
	}
	if p.origin.full() {
		return nil
	}
	due, next := p.windows.Fire(p.time, p.inbox.queued() == 0, maxBatchBytes)
	if due.Len() == 0 {
		if !next.IsZero() && p.due(next) {
			p.retry = p.time.Add(firstIdlePause)
		}
		return nil
	}
	p.origin.feed(component.WindowBatch, due)
	return again
}

func (p *planner) expireKeys() step {
	var expired component.Tuples
	count := 0
	for ; count < maxBoltBatch && expired.Size() < maxBatchBytes && !p.origin.full(); count++ {
		key, value, expires := p.state.Oldest()
		if expires.IsZero() || !p.due(expires) {
			break
		}
		if p.traits.Expired {
			appendEntry(&expired, []byte(key), value)
		}
		p.state.Set([]byte(key), nil, p.time)
		p.stale = append(p.stale, []byte(key))
	}
	if count == 0 {
		return nil
	}
	p.origin.feed(component.ExpiredBatch, expired)
	return again
}
