package worker

import (
	"fmt"
	"maps"
	"slices"

	"rainband/daemon/internal/topology"
	"rainband/daemon/internal/worker/grouping"
	"rainband/multilang/component"
)

// outbox groups a task's emits into a batch for each receiver. It is not safe for concurrent use.
type outbox struct {
	from    int
	streams map[string]*stream
	lanes   map[int]*lane
	parcels []parcel
}

// stream is where the tuples of one output stream go.
type stream struct {
	name   string
	fields []string
	routes []route
	direct map[int]*lane // the tasks that subscribe with the direct grouping
}

type route struct {
	lanes []*lane
	pick  func(component.Tuple) int
}

// lane leads to one receiving task.
type lane struct {
	to int
	// closesCycle lets the lane pass without credit.
	closesCycle bool
	filling     *batch
	last        credit // the size of the last batch, as a guess at the next
	lastSpans   int
}

// parcel is a batch that is ready to be sent.
type parcel struct {
	lane  *lane
	batch *batch
}

// anchor is the tree that emitted tuples join. Their edges are XORed into *edges.
type anchor struct {
	root  root
	care  care
	edges *uint64
}

func newOutbox(w *Worker, spec *topology.Component, from int) *outbox {
	o := &outbox{from: from, streams: map[string]*stream{}, lanes: map[int]*lane{}}
	for name, fields := range spec.Outputs {
		o.streams[name] = &stream{name: name, fields: fields, direct: map[int]*lane{}}
	}
	for _, edge := range w.top.Subscribers(spec.ID) {
		s, tasks := o.streams[edge.Stream], w.top.Component(edge.To).TaskIDs()
		for _, to := range tasks {
			if o.lanes[to] == nil {
				o.lanes[to] = &lane{to: to, closesCycle: w.backLinks[topology.Link{From: spec.ID, To: edge.To}]}
			}
			if edge.Grouping == component.Direct {
				s.direct[to] = o.lanes[to]
			}
		}
		if edge.Grouping != component.Direct {
			chooser := grouping.New(edge, s.fields, tasks, func(task int) bool { return w.local[task] != nil })
			r := route{pick: chooser.Pick}
			for _, to := range chooser.Tasks {
				r.lanes = append(r.lanes, o.lanes[to])
			}
			s.routes = append(s.routes, r)
		}
	}
	return o
}

// destination is a stream, and the task for a direct emit.
type destination struct {
	stream *stream
	direct *lane
}

// resolve finds where an emit goes, or says why it cannot.
func (o *outbox) resolve(name string, task int) (destination, error) {
	if name == "" {
		name = component.DefaultStream
	}
	s := o.streams[name]
	switch {
	case s == nil:
		return destination{}, fmt.Errorf("stream %q is not among the component's `outputs` %v", name, slices.Sorted(maps.Keys(o.streams)))
	case task == 0 && len(s.direct) > 0:
		return destination{}, fmt.Errorf("stream %q has the direct grouping, so an emit must name a task", name)
	case task != 0 && s.direct[task] == nil && len(s.direct)+len(s.routes) > 0:
		return destination{}, fmt.Errorf("task %d does not subscribe to stream %q with the direct grouping", task, name)
	}
	return destination{s, s.direct[task]}, nil
}

// add routes tuples from up to to. If receivers is not nil, it records the tasks that get each.
func (o *outbox) add(dest destination, tuples *component.Tuples, from, to int, a anchor, receivers [][]int) {
	if dest.direct != nil {
		o.put(dest.direct, dest.stream, tuples, from, to, a, receivers)
		return
	}
	for _, r := range dest.stream.routes {
		if r.pick == nil {
			for _, l := range r.lanes {
				o.put(l, dest.stream, tuples, from, to, a, receivers)
			}
			continue
		}
		for i := from; i < to; i++ {
			o.put(r.lanes[r.pick(tuples.At(i))], dest.stream, tuples, i, i+1, a, receivers)
		}
	}
}

// share starts batches that use the memory of tuples, and whose spans the caller adds. It returns nil, having done
// nothing, unless the run makes a batch of a good size and every receiver gets all of it.
func (o *outbox) share(dest destination, tuples component.Tuples) (batches []*batch) {
	const fewest = 64
	if tuples.Len() < fewest || tuples.Size() > maxBatchBytes+maxBatchBytes/4 || dest.direct != nil ||
		slices.ContainsFunc(dest.stream.routes, func(r route) bool { return r.pick != nil }) {
		return nil
	}
	for _, r := range dest.stream.routes {
		for _, l := range r.lanes {
			b := &batch{label: label{from: o.from, stream: dest.stream.name}, tuples: tuples, spans: make([]span, 0, tuples.Len())}
			l.filling, o.parcels, batches = nil, append(o.parcels, parcel{l, b}), append(batches, b)
		}
	}
	return batches
}

// choose returns the tasks that a tuple is to go to, without routing it.
func (dest destination) choose(tuple component.Tuple) (tasks []int) {
	if dest.direct != nil {
		return []int{dest.direct.to}
	}
	for _, r := range dest.stream.routes {
		lanes := r.lanes
		if r.pick != nil {
			lanes = lanes[r.pick(tuple):][:1]
		}
		for _, l := range lanes {
			tasks = append(tasks, l.to)
		}
	}
	return tasks
}

func (o *outbox) put(l *lane, s *stream, tuples *component.Tuples, from, to int, a anchor, receivers [][]int) {
	b := l.filling
	if b == nil || b.stream != s.name || b.care != a.care || b.tuples.Size() >= maxBatchBytes {
		b = o.startBatch(l, s, a.care)
	}
	// A long run is halved until it fits, so that no batch is much over the limit but for one large tuple.
	if to-from > 1 && tuples.RangeSize(from, to) > maxBatchBytes {
		middle := (from + to) / 2
		o.put(l, s, tuples, from, middle, a, receivers)
		o.put(l, s, tuples, middle, to, a, receivers)
		return
	}
	b.tuples.AppendRange(tuples, from, to)
	b.addSpan(a, to-from)
	for i := from; receivers != nil && i < to; i++ {
		receivers[i] = append(receivers[i], l.to)
	}
}

func (o *outbox) startBatch(l *lane, s *stream, c care) *batch {
	b := &batch{label: label{from: o.from, stream: s.name, care: c}}
	if l.filling == nil || l.filling.tuples.Size() >= maxBatchBytes {
		spare := func(last int) int { return last + last/8 } // or half of all batches would be copied to grow
		b.tuples.Grow(spare(l.last.tuples), spare(min(l.last.bytes, maxBatchBytes)))
		b.spans = make([]span, 0, spare(l.lastSpans))
	}
	l.filling = b
	o.parcels = append(o.parcels, parcel{l, b})
	return b
}

// take empties the outbox.
func (o *outbox) take() []parcel {
	parcels := o.parcels
	o.parcels = nil
	for _, p := range slices.Backward(parcels) { // a lane's first batch is the fullest
		p.lane.filling, p.lane.last, p.lane.lastSpans = nil, p.batch.cost(), len(p.batch.spans)
	}
	return parcels
}
