package window

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"rainband/daemon/internal/topology"
	"rainband/daemon/internal/worker/checkpoint"
	"rainband/daemon/internal/worker/grouping"
	"rainband/multilang/component"
	"rainband/multilang/formats"
)

func TestSlidingWindowsStoreEachTupleOnce(t *testing.T) {
	const tuples, tupleBytes = 20_000, 40
	for _, spec := range []topology.Window{{Length: time.Hour, Slide: time.Second}, {Count: 10 * tuples, SlideCount: tuples / 2}} {
		b := newBolt(t, spec, 1, true)
		for id := range tuples {
			b.send(0, at(0, id))
		}
		if entries, bytes := b.save(); entries > 20 || max(bytes, b.tasks[0].Size()) > tuples*tupleBytes {
			t.Errorf("%+v: %d entries of %d bytes, and %d in memory", spec, entries, bytes, b.tasks[0].Size())
		}
		b.send(0, at(0, tuples))
		b.starve(2 * time.Second)
		if entries, bytes := b.save(); len(b.fired) != 2 || entries > 3 || bytes > 200 {
			t.Errorf("%+v: a tuple and %d windows changed %d entries of %d bytes", spec, len(b.fired), entries, bytes)
		}
	}
}

func TestTuplesWithoutAKeySurviveRescaling(t *testing.T) {
	for _, spec := range []topology.Window{twoSeconds, {Count: 4, SlideCount: 4}, {Gap: time.Second}, {Count: 4, SlideCount: 4, Time: "at"}} {
		b := newBolt(t, spec, 1, false)
		var want []string
		for _, tasks := range []int{3, 3, 2, 7, 1} {
			b.restart(tasks)
			for range 11 {
				b.send(0, at(0, len(want)))
				want = append(want, fmt.Sprint(len(want)))
			}
			b.fireOnce(1)
		}
		var got []string
		for _, line := range b.finish() {
			got = append(got, strings.Fields(strings.Trim(idsOf(line), "[]"))...)
		}
		slices.Sort(got)
		if slices.Sort(want); !slices.Equal(got, want) {
			t.Errorf("%+v: got %v", spec, got)
		}
	}
}

func TestLowestHashBelongsToItsTask(t *testing.T) {
	for _, count := range []int{1, 2, 3, 7, 4095} {
		for index := range count {
			if owner := grouping.Owner(lowestHash(index, count), count); owner != index {
				t.Fatalf("task %d of %d gets the hash of task %d", index, count, owner)
			}
		}
	}
}

func TestWhatCannotBeRestoredIsRefused(t *testing.T) {
	b := newBolt(t, twoSeconds, 1, true)
	b.send(0, at(0, 1))
	chunk := b.tasks[0].Changes()[0]
	refused := func(spec topology.Window, sources []Source, value []byte, want string) {
		t.Helper()
		_, err := New(spec, sources, 0, 1, []checkpoint.Entry{{Hash: chunk.Hash, Value: value}})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v; want %s", value, err, want)
		}
	}
	for length := range len(chunk.Value) {
		refused(twoSeconds, b.sources(), chunk.Value[:length], "damaged")
	}
	refused(twoSeconds, b.sources(), slices.Concat([]byte{byte(formats.Window.Version + 1)}, chunk.Value[1:]), "written by a newer Rainband")
	refused(topology.Window{Gap: time.Second}, b.sources(), chunk.Value, "saved as {length: 2s, slide: 2s} in event time")
	reordered := b.sources()
	reordered[0].Fields = []string{"at", "key", "id"}
	refused(twoSeconds, reordered, chunk.Value, "stream default of in")
}

// BenchmarkAMillionTuples adds, saves, restores and fires them, in the shapes that could be quadratic.
func BenchmarkAMillionTuples(b *testing.B) {
	const count, year = 1_000_000, 365 * 24 * time.Hour
	hourly, sessions := topology.Window{Length: time.Hour, Slide: time.Hour, Time: "at"}, topology.Window{Gap: 3 * time.Millisecond, Time: "at", Lag: year}
	for _, c := range []struct {
		name  string
		spec  topology.Window
		event func(i int) (key, at int)
	}{
		{"keys", hourly, func(i int) (int, int) { return i, 0 }},
		{"one window", hourly, func(i int) (int, int) { return 0, i * 7919 % count }},
		{"windows backwards", topology.Window{Length: time.Millisecond, Slide: time.Millisecond, Time: "at", Lag: year}, func(i int) (int, int) { return 0, -i }},
		{"one session", sessions, func(i int) (int, int) { return 0, i }},
		{"merging sessions", sessions, func(i int) (int, int) { return 0, -(i%(count/2)*4 + i/(count/2)*2) }},
		{"sliding count", topology.Window{Count: 5, SlideCount: 1}, func(i int) (int, int) { return 0, i }},
	} {
		b.Run(c.name, func(b *testing.B) {
			var tuples component.Tuples
			for i := range count {
				key, at := c.event(i)
				tuples.AppendValues(fmt.Appendf(nil, "%d,%d,%d", key, epoch+at, i))
			}
			for b.Loop() {
				bolt := newBolt(b, c.spec, 1, true)
				if refusals := bolt.tasks[0].Add(bolt.firstSender, "default", &tuples, bolt.now); refusals != nil {
					b.Fatal(refusals[0].Cause)
				}
				w, err := New(c.spec, bolt.sources(), 0, 1, bolt.tasks[0].Changes())
				if err != nil {
					b.Fatal(err)
				}
				b.ReportMetric(float64(w.Size())/count, "B/tuple")
				for w.End(); w.Size() > 0; {
					w.Fire(bolt.now, true, 256<<10)
				}
			}
		})
	}
}
