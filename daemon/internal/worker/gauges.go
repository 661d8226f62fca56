package worker

import (
	"sync"
	"sync/atomic"
	"time"

	"rainband/daemon/internal/topology"
	"rainband/daemon/internal/worker/meter"
	"rainband/multilang/component"
)

// This file is what tasks count as they work. Nothing in it runs once a tuple, but an increment in
// [completions.note]. measure.go reads it.

// gauges is the part of a task's record that goes beyond plain counters.
type gauges struct {
	blocked  meter.Stopwatch
	children meter.Children
	// streams and edges have all their keys from the start.
	streams map[string]*atomic.Uint64
	edges   map[edgeKey]*atomic.Uint64

	histogramsMu               sync.Mutex
	execute, process, complete meter.Histogram
}

type edgeKey struct{ bolt, stream string }

func (g *gauges) prepare(top *topology.Topology, spec *topology.Component) {
	g.streams, g.edges = map[string]*atomic.Uint64{}, map[edgeKey]*atomic.Uint64{}
	for stream := range spec.Outputs {
		g.streams[stream] = new(atomic.Uint64)
	}
	for _, edge := range top.Subscribers(spec.ID) {
		g.edges[edgeKey{edge.To, edge.Stream}] = new(atomic.Uint64)
	}
}

func (t *task) countEmitted(e *checked, tuples int) {
	if tuples > 0 {
		t.emitted.Add(uint64(tuples))
		t.streams[e.dest.stream.name].Add(uint64(tuples))
	}
}

// countSent counts parcels, and returns them.
func (t *task) countSent(parcels []parcel) []parcel {
	for _, p := range parcels {
		t.edges[edgeKey{t.flow.owners[p.lane.to], p.batch.stream}].Add(uint64(p.batch.tuples.Len()))
	}
	return parcels
}

func (t *task) offerToTaps(e *checked) {
	if e.dest.stream != nil {
		t.flow.taps.Offer(meter.Source{Component: t.spec.ID, Stream: e.dest.stream.name}, t.id, t.flow.owners[e.Task], &e.Tuples)
	}
}

func (g *gauges) observe(histogram *meter.Histogram, since time.Duration, tuples int) {
	g.histogramsMu.Lock()
	defer g.histogramsMu.Unlock()
	histogram.Observe(meter.Now()-since, tuples)
}

func (g *gauges) executed(took time.Duration, tuples int) {
	g.histogramsMu.Lock()
	defer g.histogramsMu.Unlock()
	g.execute.Share(took, tuples)
}

// timeCalls must follow each change to the open calls. ended is the one that has gone, if one has.
func (b *boltLife) timeCalls(ended *call) {
	underWay := b.underWay()
	now := b.blocked.SetLoad(float64(len(underWay)) / float64(b.info.Concurrency))
	if ended != nil && ended.delivery != nil && ended.working != 0 {
		b.executed(now-ended.working, len(ended.delivery.settled))
	}
	if last := len(underWay) - 1; last >= 0 && underWay[last].working == 0 {
		underWay[last].working = now
	}
}

func (b *boltLife) timedPublish(publication component.Publication) error {
	tuples := 0
	for i := range publication.Batches {
		tuples += publication.Batches[i].Tuples.Len()
	}
	began := b.blocked.SetLoad(1)
	defer func() { b.executed(b.blocked.SetLoad(0)-began, tuples) }()
	return b.publisher.Publish(b.ctx, publication)
}

// sleepPaced counts a wait for a full queue as blocked, however far downstream that queue is.
func (s *spoutLife) sleepPaced(pace *pacer, until time.Time) {
	if pace.heldBack {
		s.blocked.Add(1)
		defer s.blocked.Add(-1)
	}
	s.sleep(timerAt(until))
}

// oldest returns how long the bolt has had the oldest tuple that it has not settled.
func (b *boltLife) oldest() time.Duration {
	for _, d := range b.held.deliveries {
		if d.unsettled > 0 {
			return meter.Now() - d.given
		}
	}
	return 0
}

// completions is a run of records that were emitted together, and are timed together.
type completions struct {
	emitted time.Duration
	records int
}

func (c *completions) note(t *task, emitted time.Duration) {
	if emitted != c.emitted {
		c.flush(t)
		c.emitted = emitted
	}
	c.records++
}

func (c *completions) flush(t *task) {
	if c.records > 0 {
		t.observe(&t.complete, c.emitted, c.records)
		c.records = 0
	}
}
