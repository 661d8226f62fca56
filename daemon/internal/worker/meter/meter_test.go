package meter

import (
	"context"
	"errors"
	"math"
	"runtime"
	"strings"
	"testing"
	"time"

	"rainband/daemon/internal/topology"
	"rainband/multilang/component"
)

func TestQuantilesFallInTheRightBuckets(t *testing.T) {
	var h Histogram
	if h.Quantile(0.99) != 0 || h.Mean() != 0 {
		t.Errorf("an empty histogram gives %v", h.Quantile(0.99))
	}
	h.Share(98*1500*time.Microsecond, 98)
	if got := h.Quantile(0.99); math.Abs(got-0.0015) > 1e-9 {
		t.Errorf("equal times give %v", got)
	}
	h.Observe(4*time.Second, 2)
	if p50, p99 := h.Quantile(0.5), h.Quantile(0.99); p50 <= 0.001 || p50 > 0.002 || p99 <= 2 || p99 > 5 || h.Count() != 100 {
		t.Errorf("p50 %v, p99 %v, count %d", p50, p99, h.Count())
	}
	if h.Observe(time.Hour, 100); h.Quantile(0.99) < Bounds[len(Bounds)-1] {
		t.Errorf("times past the last bound give %v", h.Quantile(0.99))
	}
}

func TestAQuantileIsWithinAThirdOfTheTruth(t *testing.T) {
	for took := 200 * time.Nanosecond; took < 4*time.Minute; took += took / 50 {
		var h Histogram
		h.Observe(0, 50)
		h.Observe(took, 50)
		for _, share := range []float64{0.51, 0.75, 0.99} {
			if ratio := h.Quantile(share) / took.Seconds(); ratio < 0.75 || ratio > 1.34 {
				t.Fatalf("tuples that took %s give %v at %v", took, h.Quantile(share), share)
			}
		}
	}
}

func TestSinceUndoesPlusAndChangesNeitherSide(t *testing.T) {
	one := Counts{Acked: 5, Busy: 1, Edges: map[Edge]uint64{EdgeTo("a b", "c d"): 2}}
	other := Counts{Acked: 7, Busy: 2, Edges: map[Edge]uint64{EdgeTo("a b", "c d"): 3}}
	other.Execute.Observe(time.Second, 7)
	sum := one.Plus(&other)
	back := sum.Since(&one)
	for edge, count := range back.Edges {
		if bolt, stream := edge.Ends(); bolt != "a b" || stream != "c d" || count != 3 || one.Edges[edge] != 2 || sum.Edges[edge] != 5 {
			t.Errorf("%q, %q: %d", bolt, stream, count)
		}
	}
	if sum.Acked != 12 || back.Acked != 7 || back.Busy != 2 || back.Execute != other.Execute {
		t.Errorf("got %+v", back)
	}
}

func TestBlockedTimeIsNeverBusy(t *testing.T) {
	var s Stopwatch
	s.Add(1)
	began := s.SetLoad(1)
	for _, blocked := s.Read(); blocked == 0; _, blocked = s.Read() {
		runtime.Gosched()
	}
	if ended := s.SetLoad(0); ended != began {
		t.Errorf("the clock moved by %v while blocked", ended-began)
	}
	if busy, _ := s.Read(); busy != 0 {
		t.Errorf("busy for %v", busy)
	}
}

func TestChildrensCPUNeverFalls(t *testing.T) {
	var c Children
	c.Started(7, nil)
	c.Usage(Groups{7: {CPU: 5, Memory: 100}, 8: {CPU: 50}})
	c.Ended(7, time.Second) // a member that it did not wait for used the rest
	c.Started(9, nil)
	if got := c.Usage(Groups{9: {CPU: 1, Memory: 10}}); got != (Usage{6, 10}) {
		t.Errorf("got %+v", got)
	}
}

func TestATapIsBoundedWhileItsReaderIsStuck(t *testing.T) {
	top := &topology.Topology{Components: []*topology.Component{{ID: "a", Outputs: map[string][]string{"s": {"x"}}}}}
	var tuples component.Tuples
	for range 10 {
		if err := tuples.Append([]byte(`["` + strings.Repeat("é", MaxTapBytes) + `"]`)); err != nil {
			t.Fatal(err)
		}
	}
	var taps Taps
	ctx, cancel := context.WithCancel(t.Context())
	shown, ended := make(chan Tapped), make(chan error)
	go func() {
		ended <- taps.Watch(ctx, top, TapQuery{Component: "a", Rate: 2}, func(tuple Tapped) error { shown <- tuple; <-ctx.Done(); return ctx.Err() })
	}()
	for taps.open.Load() == nil {
		runtime.Gosched()
	}
	for range 1000 {
		taps.Offer(Source{"a", "s"}, 1, "", &tuples)
	}
	if tuple := <-shown; !tuple.Cut || len(tuple.Text) > MaxTapBytes+2 {
		t.Errorf("%d bytes were shown", len(tuple.Text))
	}
	if skipped := (*taps.open.Load())[0].skipped; skipped == 0 {
		t.Errorf("%d were skipped", skipped)
	}
	if cancel(); !errors.Is(<-ended, context.Canceled) || taps.open.Load() != nil {
		t.Error("the tap was left open")
	}
}
