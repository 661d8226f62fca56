package redis

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

// modelStream numbers its entries from 1, and counts those that are removed ahead of its one reader.
type modelStream struct {
	left                 []int64
	added, read, removed int64
}

func modelID(n int64) string { return fmt.Sprintf("%d-%d", n/12, n%12) }

func (m *modelStream) extent() extent {
	now := extent{added: m.added, length: int64(len(m.left)), last: modelID(m.added)}
	if len(m.left) > 0 {
		now.first = modelID(m.left[0])
	}
	return now
}

func (m *modelStream) remove(from, to int) {
	for _, n := range m.left[from:to] {
		if n > m.read {
			m.removed++
		}
	}
	m.left = slices.Delete(m.left, from, to)
}

func (m *modelStream) change(random *rand.Rand) {
	switch at := random.IntN(len(m.left) + 1); random.IntN(4) {
	case 0:
		m.remove(0, at)
	case 1:
		m.remove(at, min(at+1, len(m.left)))
	default:
		for range random.IntN(12) {
			m.added++
			m.left = append(m.left, m.added)
		}
	}
}

// take reads a few entries as a [reader] does.
func (m *modelStream) take(t *tally) (lost int64, caughtUp bool) {
	const perRead = 4
	at, _ := slices.BinarySearch(m.left, m.read+1)
	entries, ahead := m.left[at:min(at+perRead, len(m.left))], int64(unknown)
	if len(entries) < perRead {
		ahead = int64(len(entries))
	}
	if lost = t.check(m.extent(), ahead); len(entries) > 0 {
		m.read = entries[len(entries)-1]
		t.advance(modelID(m.read), int64(len(entries)))
	}
	return lost, ahead != unknown
}

func TestTallyNeverInventsALossAndIsExactAtTheEnd(t *testing.T) {
	for seed := range uint64(400) {
		random, stream, count := rand.New(rand.NewPCG(seed, 0)), modelStream{}, tally{after: beginning}
		forgetful := seed%2 == 0
		var reported int64
		for range 200 {
			if random.IntN(3) > 0 {
				stream.change(random)
				continue
			}
			if forgetful && random.IntN(10) == 0 {
				count.passed = unknown
			}
			lost, caughtUp := stream.take(&count)
			if reported += lost; reported > stream.removed || caughtUp && !forgetful && reported != stream.removed {
				t.Fatalf("seed %d: %d reported, and %d removed unread", seed, reported, stream.removed)
			}
		}
	}
}

func TestTallyOfAStreamThatIsNotTheSame(t *testing.T) {
	for name, test := range map[string]struct {
		passed int64
		now    extent
		lost   int64
	}{
		"deleted with entries ahead":   {passed: 7, lost: 3},
		"deleted once read":            {passed: 10},
		"rolled back by one":           {passed: 7, now: extent{added: 9, length: 9, first: "0-1", last: "0-9"}, lost: 1},
		"on a server that has no sums": {passed: unknown, now: extent{length: 2, first: "5-0", last: "6-0"}},
	} {
		count := tally{after: "0-7", passed: test.passed, added: 10}
		if first, again := count.check(test.now, unknown), count.check(test.now, unknown); first != test.lost || again != 0 {
			t.Errorf("%s: lost %d and then %d, want %d once", name, first, again, test.lost)
		}
	}
}
