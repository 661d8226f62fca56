package worker

import (
	"slices"
	"sync"
	"time"
)

// maxBatchBytes bounds what is merged into one call.
const maxBatchBytes = 256 << 10

// inbox is the queue of one bolt task. Senders' credit bounds it.
type inbox struct {
	wake signal

	mu      sync.Mutex
	batches []*batch
	tuples  int
	since   time.Time // when it last stopped being empty
	// awaited is the tasks whose end has yet to come.
	awaited map[int]bool
}

func (in *inbox) push(b *batch) {
	in.mu.Lock()
	if in.tuples == 0 {
		in.since = time.Now()
	}
	in.batches = append(in.batches, b)
	in.tuples += b.tuples.Len()
	in.mu.Unlock()
	in.wake.raise()
}

// end notes that a sender has sent its last tuple.
func (in *inbox) end(from int) {
	in.mu.Lock()
	delete(in.awaited, from)
	in.mu.Unlock()
	in.wake.raise()
}

// backlog describes an inbox at one moment.
type backlog struct {
	tuples int
	since  time.Time
	care   care // of the first batch
	ended  bool // every sender has
}

func (in *inbox) backlog() backlog {
	in.mu.Lock()
	defer in.mu.Unlock()
	state := backlog{tuples: in.tuples, since: in.since, ended: len(in.awaited) == 0}
	if len(in.batches) > 0 {
		state.care = in.batches[0].care
	}
	return state
}

// take removes up to limit tuples that can share a call with the oldest. It keeps each sender's order.
func (in *inbox) take(limit int) []*batch {
	in.mu.Lock()
	defer in.mu.Unlock()
	head := in.batches[0]
	var parts []*batch
	seen := 0
	for room := maxBatchBytes; seen < len(in.batches) && limit > 0 && room > 0; seen++ {
		part := in.batches[seen]
		if part.from != head.from {
			continue
		}
		if part.stream != head.stream || part.care != head.care {
			break
		}
		if part.tuples.Len() > limit {
			part = part.cut(limit)
		} else {
			in.batches[seen] = nil
		}
		parts = append(parts, part)
		limit -= part.tuples.Len()
		room -= part.tuples.Size()
		in.tuples -= part.tuples.Len()
	}
	// Close the gaps from the back, so that the cost does not grow with the rest of the queue.
	kept := seen
	for _, b := range slices.Backward(in.batches[:seen]) {
		if b != nil {
			kept--
			in.batches[kept] = b
		}
	}
	clear(in.batches[:kept])
	in.batches = in.batches[kept:]
	return parts
}

// merge joins the parts that take returned.
func merge(parts []*batch) *batch {
	if len(parts) == 1 {
		return parts[0]
	}
	merged := &batch{from: parts[0].from, stream: parts[0].stream, care: parts[0].care}
	var total credit
	for _, part := range parts {
		total.bytes += part.tuples.Size()
		total.tuples += part.tuples.Len()
	}
	merged.tuples.Grow(total.tuples, total.bytes)
	for _, part := range parts {
		merged.tuples.AppendRange(&part.tuples, 0, part.tuples.Len())
		merged.spans = append(merged.spans, part.spans...)
	}
	return merged
}
