package observe

import (
	"slices"
	"time"

	"rainband/daemon/internal/worker/meter"
)

// Each tier keeps this many points for charts, and this many readings to subtract from later ones.
const (
	pointsPerTier   = 300
	readingsPerTier = 20
)

// history is the past of a topology, in tiers that are longer and coarser. They are Storm's windows.
type history [3]tier

type tier struct {
	span     time.Duration
	points   []Point
	readings []reading
}

// reading is the totals of every task at one time, by task id.
type reading struct {
	time   time.Time
	totals map[int]*total
}

type total struct {
	started time.Time
	meter.Counts
}

func readingOf(top *Topology) reading {
	taken := reading{top.Time, make(map[int]*total, top.NumTasks)}
	for i := range top.Components {
		for j := range top.Components[i].Tasks {
			task := &top.Components[i].Tasks[j]
			taken.totals[task.ID] = &total{task.Started, task.Total}
		}
	}
	return taken
}

func newHistory() *history {
	return &history{{span: 10 * time.Minute}, {span: 3 * time.Hour}, {span: 24 * time.Hour}}
}

func (h *history) add(top *Topology) {
	point := Point{top.Time, make(map[string]Sample, len(top.Components))}
	for i := range top.Components {
		c := &top.Components[i]
		sample := Sample{c.Rate, c.Busy, c.Blocked, c.Latency(), c.Queued, c.Pending, c.CPU, c.Memory, 0}
		if c.Lag != nil {
			sample.Lag = *c.Lag
		}
		point.Components[c.ID] = sample
	}
	taken := readingOf(top)
	for i := range h {
		t := &h[i]
		t.points = keep(t.points, point, t.span, pointsPerTier, func(p Point) time.Time { return p.Time })
		t.readings = keep(t.readings, taken, t.span, readingsPerTier, func(r reading) time.Time { return r.time })
	}
}

// keep appends an item unless it is too soon after the last, so that about count of them cover the span.
func keep[T any](items []T, item T, span time.Duration, count int, timeOf func(T) time.Time) []T {
	now, step := timeOf(item), span/time.Duration(count)
	if len(items) > 0 && now.Sub(timeOf(items[len(items)-1])) < step*9/10 { // a viewer's polls come a little early or late
		return items
	}
	return append(slices.DeleteFunc(items, func(old T) bool { return now.Sub(timeOf(old)) > span+step }), item)
}

func (h *history) tierFor(span time.Duration) *tier {
	for i := range h {
		if span <= h[i].span {
			return &h[i]
		}
	}
	return &h[len(h)-1]
}

// since uses a finer tier while that still holds everything, so that a young history is not bare.
func (h *history) since(now time.Time, span time.Duration) []Point {
	chosen := h.tierFor(span)
	for i := len(h) - 1; i >= 0; i-- {
		if now.Sub(h[len(h)-1].points[0].Time) <= h[i].span && h[i].span < chosen.span {
			chosen = &h[i]
		}
	}
	return slices.DeleteFunc(slices.Clone(chosen.points), func(p Point) bool { return now.Sub(p.Time) > span })
}

// window returns top with totals that begin at the reading nearest to a span ago.
func (h *history) window(top *Topology, span time.Duration) *Topology {
	start := top.Time.Add(-span)
	base := slices.MinFunc(h.tierFor(span).readings, func(a, b reading) int {
		return int(a.time.Sub(start).Abs() - b.time.Sub(start).Abs())
	})
	cut := *top
	cut.Components, cut.Edges = slices.Clone(top.Components), slices.Clone(top.Edges)
	for i := range cut.Components {
		c := &cut.Components[i]
		c.Tasks = slices.Clone(c.Tasks)
		for j := range c.Tasks {
			task := &c.Tasks[j]
			if old := base.totals[task.ID]; old != nil && old.started.Equal(task.Started) && task.Total.Elapsed > span.Seconds() {
				task.Total = task.Total.Since(&old.Counts)
			}
		}
		c.Figures = sum(c.Tasks)
	}
	for i, edge := range cut.Edges {
		cut.Edges[i] = cut.Component(edge.From).edge(edge)
	}
	return &cut
}
