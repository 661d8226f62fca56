package worker

import (
	"maps"
	"slices"
	"sync"
	"time"

	"rainband/daemon/internal/topology"
	"rainband/daemon/internal/worker/checkpoint"
)

// maxBatchBytes bounds what is merged into one call, and costlyBatchBytes the same for a bolt that asks for long calls.
const (
	maxBatchBytes    = 256 << 10
	costlyBatchBytes = 4 * maxBatchBytes
)

// inbox is the queue of one bolt task. Senders' credit bounds it.
type inbox struct {
	wake    signal
	senders int // that a marker must come from

	mu sync.Mutex
	// own is what the task has sent to itself, and is served first. phases holds other tasks' tuples:
	// those ahead of the next barrier in phases[phase], and those behind it in the other.
	own    queue
	phases [2]queue
	phase  int
	marks  map[int]checkpoint.Marker
	marker checkpoint.Marker // the greatest of marks
}

type queue struct {
	batches []*batch
	tuples  int
	bytes   int
	since   time.Time // when it last stopped being empty
	// suspects counts those of the tuples whose records have failed alone.
	suspects int
}

func newInbox(w *Worker, spec *topology.Component, wake signal) *inbox {
	sources := map[string]bool{}
	in := &inbox{wake: wake, marks: map[int]checkpoint.Marker{}}
	for _, edge := range spec.Inputs {
		if !sources[edge.From] && !w.backLinks[topology.Link{From: edge.From, To: spec.ID}] {
			sources[edge.From] = true
			in.senders += w.top.Component(edge.From).Tasks
		}
	}
	return in
}

func (in *inbox) push(b *batch) { in.put(b, false) }

// put adds a batch behind those that are queued, or ahead of them.
func (in *inbox) put(b *batch, ahead bool) {
	in.mu.Lock()
	q := &in.phases[b.phase]
	if b.own {
		q = &in.own
	}
	if q.tuples == 0 {
		q.since = time.Now()
	}
	if ahead {
		q.batches = slices.Insert(q.batches, 0, b)
	} else {
		q.batches = append(q.batches, b)
	}
	q.tuples += b.tuples.Len()
	q.bytes += b.tuples.Size()
	if b.care.suspect {
		q.suspects += b.tuples.Len()
	}
	in.mu.Unlock()
	in.wake.raise()
}

// mark notes a sender's marker.
func (in *inbox) mark(from int, marker checkpoint.Marker) {
	in.mu.Lock()
	in.marks[from], in.marker = marker, max(in.marker, marker)
	in.mu.Unlock()
	in.wake.raise()
}

// passBarrier admits the tuples that are behind a barrier.
func (in *inbox) passBarrier() {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.phase, in.marker = in.phase^1, 0
	clear(in.marks)
}

// finalSenders lists the tasks whose input has ended, if none of their tuples is still here.
func (in *inbox) finalSenders() []int {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.marker == 0 || in.phases[in.phase].tuples > 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Collect(maps.Keys(in.marks)), func(from int) bool { return in.marks[from] != checkpoint.Final })
}

func (in *inbox) queued() int {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.own.tuples + in.phases[0].tuples + in.phases[1].tuples
}

// untried says which queues have a tuple that is no suspect: the task's own, and those on each side of the next barrier.
func (in *inbox) untried() (own, ahead, behind bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	has := func(q *queue) bool { return q.tuples > q.suspects }
	return has(&in.own), has(&in.phases[in.phase]), has(&in.phases[in.phase^1])
}

// backlog describes the queue that is to be served next.
type backlog struct {
	own    bool
	tuples int
	bytes  int
	since  time.Time
	care   care // of the first batch
	// marker is set once every sender's has come.
	marker checkpoint.Marker
}

func (in *inbox) next(own bool) *queue {
	if own {
		return &in.own
	}
	return &in.phases[in.phase]
}

func (in *inbox) backlog() backlog {
	in.mu.Lock()
	defer in.mu.Unlock()
	q := in.next(in.own.tuples > 0)
	state := backlog{own: in.own.tuples > 0, tuples: q.tuples, bytes: q.bytes, since: q.since}
	if len(q.batches) > 0 {
		state.care = q.batches[0].care
	}
	if len(in.marks) == in.senders {
		state.marker = in.marker
	}
	return state
}

// take removes up to limit tuples, of about room bytes at most, that can share a call with the oldest. It keeps each sender's order.
func (in *inbox) take(own bool, limit, room int) []*batch {
	in.mu.Lock()
	defer in.mu.Unlock()
	q := in.next(own)
	head := q.batches[0]
	var parts []*batch
	seen := 0
	for ; seen < len(q.batches) && limit > 0 && room > 0; seen++ {
		part := q.batches[seen]
		if part.from != head.from {
			continue
		}
		if part.stream != head.stream || part.care != head.care || part.kind != head.kind {
			break
		}
		if part.tuples.Len() > limit {
			part = part.cut(limit)
		} else {
			q.batches[seen] = nil
		}
		parts = append(parts, part)
		limit -= part.tuples.Len()
		room -= part.tuples.Size()
		q.tuples -= part.tuples.Len()
		q.bytes -= part.tuples.Size()
		if part.care.suspect {
			q.suspects -= part.tuples.Len()
		}
	}
	// Close the gaps from the back, so that the cost does not grow with the rest of the queue.
	kept := seen
	for _, b := range slices.Backward(q.batches[:seen]) {
		if b != nil {
			kept--
			q.batches[kept] = b
		}
	}
	clear(q.batches[:kept])
	q.batches = q.batches[kept:]
	return parts
}

// merge joins the parts that take returned.
func merge(parts []*batch) *batch {
	if len(parts) == 1 {
		return parts[0]
	}
	merged := &batch{label: parts[0].label}
	var tuples, text, spans int
	for _, part := range parts {
		tuples, text, spans = tuples+part.tuples.Len(), text+part.tuples.RangeSize(0, part.tuples.Len()), spans+len(part.spans)
	}
	merged.tuples.Grow(tuples, text)
	merged.spans = make([]span, 0, spans)
	for _, part := range parts {
		merged.tuples.AppendRange(&part.tuples, 0, part.tuples.Len())
		merged.spans = append(merged.spans, part.spans...)
	}
	return merged
}
