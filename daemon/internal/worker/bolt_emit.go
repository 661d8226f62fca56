package worker

import (
	"math/rand/v2"
	"slices"

	"rainband/multilang/component"
)

// Emit sends tuples at once under at-least-once. Where a failed tuple is retried at this task and its
// emits must not be repeated, they wait: for their call to end if the bolt has state, else for their anchors.
func (b *boltLife) Emit(emission component.Emission, anchoring component.Anchoring) [][]int {
	b.mu.Lock()
	defer b.mu.Unlock()
	e := b.check(&emission)
	if emission.Tuples.Len() == 0 {
		return e.receivers
	}
	if !b.flow.exactlyOnce && b.state == nil {
		b.emit(&e, anchoring)
		return e.receivers
	}
	b.keep(&e)
	anchored := anchoring.Counts != nil || len(anchoring.All) > 0
	var c *call
	if len(b.calls) == 1 || (len(b.calls) > 1 && b.info.Concurrency == 1) {
		c = b.calls[0]
	}
	switch {
	case c != nil && (b.state != nil || (c.delivery == nil && !anchored)):
		b.failBadEmits(&e, anchoring)
		anchoring.Counts, anchoring.All = slices.Clone(anchoring.Counts), slices.Clone(anchoring.All)
		c.emits = append(c.emits, stagedEmit{&e, anchoring})
	case c != nil && !anchored:
		// With one tuple a call, it is plain which tuple an unanchored emit comes from.
		b.size.limit, b.size.max = 1, 1
		if anchoring.All = c.delivery.openIDs(); len(anchoring.All) > 0 || c.delivery.lost == nil {
			b.emit(&e, anchoring)
		}
	default:
		b.emit(&e, anchoring)
	}
	return e.receivers
}

// failBadEmits fails the anchors of tuples that cannot be sent.
func (b *boltLife) failBadEmits(e *checked, anchoring component.Anchoring) {
	if e.problems == nil {
		return
	}
	if err := e.problem(0, e.Tuples.Len()); err != nil && anchoring.Counts == nil {
		b.fail(err, anchoring.All)
	}
	from := 0
	for i, count := range anchoring.Counts {
		if err := e.problem(from, from+count); err != nil {
			b.fail(err, []component.TupleID{anchoring.First + component.TupleID(i)})
		}
		from += count
	}
}

func (b *boltLife) emit(e *checked, anchoring component.Anchoring) {
	switch count := e.Tuples.Len(); {
	case anchoring.Counts != nil:
		b.emitEach(e, anchoring.First, anchoring.Counts)
	case len(anchoring.All) > 0:
		b.emitAnchored(e, 0, count, anchoring.All)
	default:
		b.emitNew(e, 0, count, !anchoring.Untracked)
	}
}

func (b *boltLife) emitNew(e *checked, from, to int, tracked bool) {
	tracked = tracked && b.flow.tracking
	b.emitRecords(e, from, to, &emitted{}, func(int) bool { return tracked })
}

// awaitsAnchors reports whether anchored emits wait until their delivery has settled.
func (b *boltLife) awaitsAnchors(e *checked) bool {
	return b.flow.exactlyOnce && b.state == nil && e.kept
}

// emitEach is the hot path: a run of tuples for each input, in order.
func (b *boltLife) emitEach(e *checked, first component.TupleID, counts []int) {
	var d *delivery
	var unused uint64
	var order care
	from, sent := 0, 0
	for i, count := range counts {
		if count == 0 {
			continue
		}
		id := first + component.TupleID(i)
		if d == nil || id-d.first >= component.TupleID(len(d.settled)) {
			if d, _ = b.held.find(id); d != nil {
				order = b.orderOf(d)
			}
		}
		switch {
		case d == nil || d.settled[id-d.first] || e.problems != nil:
			b.emitAnchored(e, from, from+count, []component.TupleID{id})
		case b.awaitsAnchors(e):
			d.waiting = append(d.waiting, waitingRun{checked: e, from: from, to: from + count, position: int(id - d.first)})
		case b.flow.tracking:
			s := &d.spans[d.spanOf(int(id-d.first))]
			b.route(e, from, from+count, anchor{s.root, d.care, &s.edge})
			sent += count
		default:
			b.route(e, from, from+count, anchor{care: order, edges: &unused})
			sent += count
		}
		from += count
	}
	b.countEmitted(e, sent)
}

func (b *boltLife) emitAnchored(e *checked, from, to int, ids []component.TupleID) {
	if err := e.problem(from, to); err != nil && slices.ContainsFunc(ids, b.isOpen) {
		b.fail(err, ids)
		return
	}
	var parents []*span
	var needed care
	var sent *bool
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
		switch s := &d.spans[d.spanOf(position)]; {
		case b.awaitsAnchors(e):
			if sent == nil {
				sent = new(bool)
			}
			d.waiting = append(d.waiting, waitingRun{e, from, to, position, sent})
		case b.flow.tracking && s.root.task != 0 && (len(parents) == 0 || parents[len(parents)-1].root != s.root):
			parents = append(parents, s)
		}
	}
	switch {
	case sent != nil || failed == len(ids): // in the second case the replay will emit it again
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

// orderOf says whether what comes of a delivery may overtake what comes of earlier records.
func (b *boltLife) orderOf(d *delivery) care {
	retries, _ := b.origin.pending()
	mixed := b.inbox.senders > 1 || b.info.Concurrency > 1
	return care{overtaking: b.flow.exactlyOnce && (d.care.overtaking || retries > 0 || mixed)}
}

// waitingRun is emitted tuples that are sent if the input at position is acked. sent is shared by
// the runs of tuples that have several anchors.
type waitingRun struct {
	*checked
	from, to, position int
	sent               *bool
}

// sendWaiting sends the emits of a delivery that has settled, but for those of tuples that failed.
func (b *boltLife) sendWaiting(d *delivery) {
	var unused uint64
	var last *checked
	count, order := 0, b.orderOf(d)
	for _, run := range d.waiting {
		if (d.lost != nil && d.lost[run.position]) || (run.sent != nil && *run.sent) {
			continue
		}
		if run.sent != nil {
			*run.sent = true
		}
		b.route(run.checked, run.from, run.to, anchor{care: order, edges: &unused})
		if run.checked != last {
			b.countEmitted(last, count)
			last, count = run.checked, 0
		}
		count += run.to - run.from
	}
	b.countEmitted(last, count)
	d.waiting = nil
}
