package window

import (
	"encoding/json"
	"maps"
	"math/big"
	"slices"
	"testing"
	"time"

	"rainband/daemon/internal/topology"
	"rainband/daemon/internal/worker/checkpoint"
	"rainband/multilang/component"
	"rainband/tests/fuzzkit"
)

// The input is restored among the sound entries of each kind of window, in the place of one of them.
func FuzzSavedWindowsAreRefusedOrFireWhole(f *testing.F) {
	var bolts []*bolt
	var saved [][]checkpoint.Entry
	var seeds []string
	for _, spec := range []topology.Window{
		{Length: 3 * time.Second, Slide: time.Second, Time: "at"}, {Gap: time.Second, Time: "at"},
		{Count: 3, SlideCount: 2}, {Count: 3, SlideCount: 2, Time: "at"},
	} {
		b := newBolt(f, spec, 1, true)
		for id := range 5 {
			b.send(0, event{`"a"`, epoch + int64(id)*700, id})
			b.fireOnce(1 << 20)
			b.save()
		}
		var entries []checkpoint.Entry
		for _, key := range slices.Sorted(maps.Keys(b.store)) {
			entries, seeds = append(entries, b.store[key]), append(seeds, string(b.store[key].Value))
		}
		bolts, saved = append(bolts, b), append(saved, entries)
	}
	fuzzkit.Run(f, 3000, seeds, func(t *testing.T, value []byte) {
		for i, b := range bolts {
			entries := slices.Clone(saved[i])
			entries[len(value)%len(entries)].Value = value
			if w, err := New(b.spec, b.sources(), 0, 1, entries); err == nil {
				fireAll(t, w, b)
			}
		}
	})
}

func fireAll(t *testing.T, w *Windows, b *bolt) {
	t.Helper()
	var more component.Tuples
	more.AppendValues([]byte(`"a",1700000043000,9`))
	w.Add(b.firstSender, "default", &more, b.now)
	w.End()
	due, _ := w.Fire(b.now, true, 1<<30)
	for i := range due.Len() {
		if !json.Valid(due.At(i)) {
			t.Fatalf("%+v fired %q", b.spec, due.At(i))
		}
	}
	if w.Size() != 0 {
		t.Fatalf("%+v holds %d bytes after the end", b.spec, w.Size())
	}
}

func FuzzTimesAreReadExactly(f *testing.F) {
	seeds := []string{`1700000040`, `1700000040.123`, `"1700000040123"`, `1.7e18`, `"2024-05-01T12:00:00.5+02:00"`, `"2024-05-01 12:00:00\u005a"`, `-1`, `null`}
	fuzzkit.Run(f, 3000, seeds, func(t *testing.T, input []byte) {
		var value json.RawMessage
		if json.Unmarshal(input, &value) != nil {
			return
		}
		for _, u := range units {
			got, err := parseTime(value, u.name, false)
			if err != nil {
				continue
			}
			if got < earliest || got > latest {
				t.Fatalf("in %s it is %d, which is outside the years 1 to 9999", u.name, got)
			}
			if number, _, err := big.ParseFloat(string(value), 10, 128, big.ToNearestEven); err == nil {
				if want, _ := number.Mul(number, big.NewFloat(1e3/float64(u.perSecond))).Float64(); want < float64(got)-0.1 || want > float64(got)+1.1 {
					t.Fatalf("in %s it is %d, want %f", u.name, got, want)
				}
			}
		}
	})
}
