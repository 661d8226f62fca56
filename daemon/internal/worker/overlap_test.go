package worker_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"rainband/multilang/component"
)

const overlapTopology = `
guarantee: %s
config:
  rainband.retry.backoff.secs: 0.001
  topology.message.timeout.secs: 3600
spouts:
  numbers: {run: [numbers], outputs: [n]}
bolts:
  count: {run: [count], outputs: [n], state: true, inputs: [{from: numbers, fields: [n]}]}
  show: {run: [show], inputs: [count]}
`

const wantedOverlaps = 2

// untilSpout emits numbers until enough calls have overlapped, and then notes how many that took.
type untilSpout struct {
	worldSpout
	overlaps *atomic.Int32
}

func (s *untilSpout) Next(request component.Request) (bool, error) {
	enough := s.overlaps.Load() >= wantedOverlaps
	if !enough {
		s.world.offered.Store(int64(s.next + request.Max))
	}
	_, err := s.worldSpout.Next(request)
	s.world.total = s.next
	return enough, err
}

// overlapBolt fails or rejects one tuple of a call that has another waiting behind it. It then does so to all of that other, or crashes in it.
type overlapBolt struct {
	countBolt
	overlaps *atomic.Int32
	rejects  bool
	crashes  bool
	calls    chan func()
	spoilt   bool
}

func (b *overlapBolt) Open(ctx context.Context, _ *component.Task, out component.BoltOutput) (component.BoltTraits, error) {
	b.out, b.calls = out, make(chan func(), 2)
	go func() {
		for {
			select {
			case call := <-b.calls:
				call()
			case <-ctx.Done():
				return
			}
		}
	}()
	return component.BoltTraits{State: true, Pipelined: true}, nil
}

func (b *overlapBolt) Process(call component.CallID, batch component.Batch) error {
	b.calls <- func() {
		ids := batch.IDs()
		time.Sleep(time.Millisecond) // gives the worker a chance to overlap; the test goes on until it has
		switch {
		case b.spoilt && b.crashes:
			b.overlaps.Add(1)
			b.out.Crash(errors.New("the state is spoilt"))
			return
		case b.spoilt:
			b.spoilt = false
			b.out.Reject(errors.New("the state is spoilt"), ids[:len(ids)/2]...)
			b.out.Fail(errors.New("the state is spoilt"), ids[len(ids)/2:len(ids)-1]...)
			b.overlaps.Add(1)
		case len(b.calls) > 0 && b.overlaps.Load() < wantedOverlaps:
			if b.spoilt = true; b.rejects {
				b.out.Reject(errors.New("a bad number"), ids[0])
			} else {
				b.out.Fail(errors.New("a passing fault"), ids[0])
			}
		}
		_ = b.countBolt.Process(call, batch)
		b.out.Flush()
	}
	return nil
}

func TestACallThatStartedOnUndoneStateCountsForNothing(t *testing.T) {
	for _, test := range []struct {
		guarantee        string
		failed, rejected int
		crashes          bool
	}{
		{"exactly-once", wantedOverlaps, 0, false},
		{"at-least-once", wantedOverlaps, 0, false},
		{"exactly-once", 0, wantedOverlaps, false},
		{"exactly-once", wantedOverlaps, 0, true},
		{"at-least-once", wantedOverlaps, 0, true},
	} {
		t.Run(fmt.Sprint(test), func(t *testing.T) {
			w, overlaps := newWorld(0), new(atomic.Int32)
			builtins := slices.Concat([]component.Builtin{
				{Name: "numbers", NewSpout: func(component.Options) component.Spout { return &untilSpout{worldSpout{world: w}, overlaps} }},
				{Name: "count", NewBolt: func(component.Options) component.Bolt {
					return &overlapBolt{countBolt: countBolt{world: w, counts: map[string]int{}}, overlaps: overlaps, rejects: test.rejected > 0, crashes: test.crashes}
				}},
			}, w.builtins())
			plan := meshPlan{topology: fmt.Sprintf(overlapTopology, test.guarantee), builtins: builtins, size: 1, home: func(int) int { return 0 }, store: w}
			m := plan.mesh(t)
			m.start()
			m.awaitEnd()
			if len(w.letters) != test.rejected {
				t.Fatalf("%d dead letters, not %d", len(w.letters), test.rejected)
			}
			for _, task := range m.workers[0].Status().Tasks {
				if task.Component == "count" && task.Failed != uint64(test.failed) {
					t.Errorf("%d tuples count as failed, not %d", task.Failed, test.failed)
				}
			}
			w.bad = func(n int) bool { return slices.Contains(w.letters, fmt.Sprintf("[%d]", n)) }
			w.want(t, true)
		})
	}
}
