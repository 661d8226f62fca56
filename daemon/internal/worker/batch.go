package worker

import (
	"math/rand/v2"
	"time"

	"rainband/daemon/internal/worker/acker"
	"rainband/daemon/internal/worker/outage"
	"rainband/multilang/component"
)

// root names a tree by the task that tracks it. The zero root means untracked.
type root struct {
	task int
	id   acker.ID
}

// span is a run of tuples in a batch that share one edge of one tree.
type span struct {
	root  root
	edge  uint64
	count int
}

// care asks bolts to handle a replayed record apart from others, to find which record fails.
type care struct {
	// limit is the most tuples in a call; zero is no special care.
	limit int
	// suspect marks a record that has already failed on its own.
	suspect bool
	// overtaking marks tuples, under exactly-once, that may be ahead of others that their spout emitted
	// earlier. The order is whole again at the next barrier, and until then they must not move a watermark.
	overtaking bool
}

// and returns the care that satisfies both.
func (c care) and(other care) care {
	if c.limit == 0 || (other.limit != 0 && other.limit < c.limit) {
		c.limit = other.limit
	}
	c.suspect = c.suspect || other.suspect
	return c
}

// label is what the tuples of a batch have in common.
type label struct {
	from   int
	stream string
	kind   component.BatchKind
	care   care
	// own marks a batch that a task sends to itself, which needs no credit.
	own bool
	// phase is the sender's, and tells on which side of a barrier the batch is.
	phase int
}

// batch is tuples on their way from one task to another.
type batch struct {
	label
	tuples component.Tuples
	spans  []span
	// lender is the connection whose credit the batch holds, or nil if it is from this worker.
	lender *connection
}

// addSpan puts the last count tuples in an anchor's tree.
func (b *batch) addSpan(a anchor, count int) {
	if last := len(b.spans) - 1; last >= 0 && b.spans[last].root == a.root {
		b.spans[last].count += count
		return
	}
	edge := rand.Uint64()
	*a.edges ^= edge
	b.spans = append(b.spans, span{a.root, edge, count})
}

// cut removes the first count tuples and returns them as a batch of their own.
func (b *batch) cut(count int) *batch {
	head := *b
	head.tuples, b.tuples = b.tuples.Slice(0, count), b.tuples.Slice(count, b.tuples.Len())
	whole := 0
	for ; count >= b.spans[whole].count; whole++ {
		count -= b.spans[whole].count
	}
	head.spans, b.spans = b.spans[:whole:whole], b.spans[whole:]
	if count > 0 { // two edges that XOR to the old one can stand in for it without telling the acker
		part := span{root: b.spans[0].root, edge: rand.Uint64(), count: count}
		b.spans[0].edge ^= part.edge
		b.spans[0].count -= count
		head.spans = append(head.spans, part)
	}
	return &head
}

// update XORs edges into a tree.
type update struct {
	root  root
	edges uint64
}

// failure fails a tree.
type failure struct {
	root root
	// task is where it failed, and cause is why.
	task  int
	cause string
	// crowd is how many tuples failed together. Zero means that the tuple was lost through no fault of its own.
	crowd int
	// report is what the task's other outcomes say about it.
	report outage.Report
}

// news is what a task has to tell the owners of trees.
type news struct {
	updates  []update
	failures []failure
}

func (n *news) ack(root root, edges uint64) {
	switch last := len(n.updates) - 1; {
	case root.task == 0:
	case last >= 0 && n.updates[last].root == root:
		n.updates[last].edges ^= edges
	default:
		n.updates = append(n.updates, update{root, edges})
	}
}

func (n *news) empty() bool { return len(n.updates)+len(n.failures) == 0 }

// byOwner splits news by the task that it is for.
func (n *news) byOwner() map[int]*news {
	if len(n.failures) == 0 && len(n.updates) > 0 {
		owner, single := n.updates[0].root.task, true
		for i := range n.updates {
			single = single && n.updates[i].root.task == owner
		}
		if single {
			return map[int]*news{owner: n}
		}
	}
	parts := map[int]*news{}
	part := func(task int) *news {
		if parts[task] == nil {
			parts[task] = &news{}
		}
		return parts[task]
	}
	for _, u := range n.updates {
		p := part(u.root.task)
		p.updates = append(p.updates, u)
	}
	for _, f := range n.failures {
		p := part(f.root.task)
		p.failures = append(p.failures, f)
	}
	return parts
}

// signal wakes one goroutine, now or when it next waits.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// timerAt returns a channel that fires at a time, or nil for the zero time.
func timerAt(at time.Time) <-chan time.Time {
	if at.IsZero() {
		return nil
	}
	return time.After(time.Until(at))
}
