package worker

import (
	"slices"
	"sort"
	"time"

	"rainband/daemon/internal/worker/meter"
	"rainband/multilang/component"
)

// delivery is a batch that a bolt has been given, until its every tuple is settled.
type delivery struct {
	*batch
	first component.TupleID
	// call is nil once the call is done; unsettled tuples are then held.
	call *call

	settled   []bool
	unsettled int
	// ends and left give, for each span, the position past it and its number of unsettled tuples.
	ends, left []int32
	cursor     int // the span last looked up

	// waiting is the emits that wait for the delivery to settle, and lost marks the tuples that failed.
	waiting []waitingRun
	lost    []bool

	// heldSince is when the clock of held tuples last restarted, and allowed replaces their timeout.
	heldSince, allowed time.Duration
	given              time.Duration // by meter.Now
}

func newDelivery(b *batch, first component.TupleID) *delivery {
	count := b.tuples.Len()
	counters := make([]int32, 2*len(b.spans))
	d := &delivery{
		batch: b, first: first, settled: make([]bool, count), unsettled: count, given: meter.Now(),
		ends: counters[:len(b.spans)], left: counters[len(b.spans):],
	}
	var end int32
	for i, s := range b.spans {
		end += int32(s.count)
		d.ends[i], d.left[i] = end, int32(s.count)
	}
	return d
}

// spanOf returns the index of the span that holds a position. Going through them in order is cheap.
func (d *delivery) spanOf(position int) int {
	for i := d.cursor; i < min(d.cursor+2, len(d.ends)); i++ {
		if end := int(d.ends[i]); position < end && position >= end-d.spans[i].count {
			d.cursor = i
			return i
		}
	}
	d.cursor = sort.Search(len(d.ends), func(i int) bool { return int(d.ends[i]) > position })
	return d.cursor
}

// ack settles the unsettled tuples from up to to, and returns how many there were. A span's edge,
// with those of everything anchored to it, is reported when its last tuple is acked.
func (d *delivery) ack(from, to int, told *news) (count int) {
	if to-from > 1 && d.spans[0].root.task != 0 {
		told.updates = slices.Grow(told.updates, min(to-from, len(d.spans)))
	}
	for from < to {
		i := d.spanOf(from)
		var newly int32
		for end := min(int(d.ends[i]), to); from < end; from++ {
			if !d.settled[from] {
				d.settled[from] = true
				newly++
			}
		}
		count += int(newly)
		if d.left[i] -= newly; newly > 0 && d.left[i] == 0 {
			told.ack(d.spans[i].root, d.spans[i].edge)
		}
	}
	d.unsettled -= count
	return count
}

// abandon settles a tuple without acking it, so its span is never acked. It returns the span's root.
func (d *delivery) abandon(position int) root {
	if d.lost == nil {
		d.lost = make([]bool, len(d.settled))
	}
	d.settled[position], d.lost[position] = true, true
	d.unsettled--
	return d.spans[d.spanOf(position)].root
}

// held is a bolt's deliveries, oldest first. Settled ones are removed in bulk.
type held struct {
	deliveries []*delivery
	// tuples counts the unsettled tuples, and bytes the size of the deliveries that have some.
	tuples, bytes int
	spent         int // deliveries that have none
}

func (h *held) add(d *delivery) {
	h.deliveries = append(h.deliveries, d)
	h.tuples += d.unsettled
	h.bytes += d.tuples.Size() + recordOverhead
}

// find returns the delivery and position of an unsettled tuple, or nil.
func (h *held) find(id component.TupleID) (*delivery, int) {
	i := sort.Search(len(h.deliveries), func(i int) bool { return h.deliveries[i].first > id }) - 1
	if i < 0 {
		return nil, 0
	}
	d := h.deliveries[i]
	if id-d.first >= component.TupleID(len(d.settled)) || d.settled[id-d.first] {
		return nil, 0
	}
	return d, int(id - d.first)
}

// noteSettled must follow each change that settles count tuples of d.
func (h *held) noteSettled(d *delivery, count int, now time.Duration) {
	if count == 0 {
		return
	}
	h.tuples -= count
	if d.heldSince = now; d.unsettled > 0 {
		return
	}
	h.bytes -= d.tuples.Size() + recordOverhead
	d.batch = nil
	if h.spent++; 2*h.spent > len(h.deliveries) {
		h.sweep()
	}
}

// sweep drops settled deliveries. A bolt that works in order starts on a tuple when it settles the
// one before, so each delivery's clock is brought up to the latest of those ahead of it.
func (h *held) sweep() {
	var latest time.Duration
	kept := make([]*delivery, 0, len(h.deliveries)-h.spent+2)
	for _, d := range h.deliveries {
		if latest = max(latest, d.heldSince); d.unsettled > 0 {
			d.heldSince = latest
			kept = append(kept, d)
		}
	}
	h.deliveries, h.spent = kept, 0
}
