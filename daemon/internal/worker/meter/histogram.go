package meter

import (
	"math"
	"slices"
	"time"
)

// Bounds is the upper bound of each bucket of a [Histogram], in seconds. Each is at most a third above the last.
// One more bucket has no bound.
var Bounds = [...]float64{
	1e-7, 1.25e-7, 1.5e-7, 2e-7, 2.5e-7, 3e-7, 4e-7, 5e-7, 6e-7, 7.5e-7,
	1e-6, 1.25e-6, 1.5e-6, 2e-6, 2.5e-6, 3e-6, 4e-6, 5e-6, 6e-6, 7.5e-6,
	1e-5, 1.25e-5, 1.5e-5, 2e-5, 2.5e-5, 3e-5, 4e-5, 5e-5, 6e-5, 7.5e-5,
	1e-4, 1.25e-4, 1.5e-4, 2e-4, 2.5e-4, 3e-4, 4e-4, 5e-4, 6e-4, 7.5e-4,
	1e-3, 1.25e-3, 1.5e-3, 2e-3, 2.5e-3, 3e-3, 4e-3, 5e-3, 6e-3, 7.5e-3,
	1e-2, 1.25e-2, 1.5e-2, 2e-2, 2.5e-2, 3e-2, 4e-2, 5e-2, 6e-2, 7.5e-2,
	0.1, 0.125, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.75,
	1, 1.25, 1.5, 2, 2.5, 3, 4, 5, 6, 7.5,
	10, 12.5, 15, 20, 25, 30, 40, 50, 60, 75,
	100, 125, 150, 200, 250, 300,
}

// Histogram counts tuples by how long they took.
type Histogram struct {
	Buckets [len(Bounds) + 1]uint64 `json:"buckets"`
	// Sum is in seconds.
	Sum float64 `json:"sum"`
}

// Observe counts tuples that each took the same time.
func (h *Histogram) Observe(each time.Duration, tuples int) { h.observe(each.Seconds(), tuples) }

// Share counts tuples that took a time between them.
func (h *Histogram) Share(all time.Duration, tuples int) {
	if tuples > 0 {
		h.observe(all.Seconds()/float64(tuples), tuples)
	}
}

func (h *Histogram) observe(seconds float64, tuples int) {
	bucket, _ := slices.BinarySearch(Bounds[:], seconds)
	h.Buckets[bucket] += uint64(tuples)
	h.Sum += seconds * float64(tuples)
}

// Count returns the number of tuples.
func (h *Histogram) Count() (count uint64) {
	for _, tuples := range h.Buckets {
		count += tuples
	}
	return count
}

// Mean is exact, and zero for an empty histogram.
func (h *Histogram) Mean() float64 { return h.Sum / math.Max(float64(h.Count()), 1) }

// Quantile estimates the seconds within which a share of the tuples finished.
func (h *Histogram) Quantile(share float64) float64 {
	count := h.Count()
	rank, lower := share*float64(count), 0.0
	for i, upper := range Bounds {
		switch tuples := h.Buckets[i]; {
		case tuples == count: // the mean is known to be in this bucket, and is a better guess than its middle
			return h.Mean()
		case tuples > 0 && rank <= float64(tuples):
			return lower + (upper-lower)*rank/float64(tuples)
		default:
			rank, lower = rank-float64(tuples), upper
		}
	}
	return math.Max(lower, h.Mean())
}

func (h *Histogram) combine(other *Histogram, sign int) {
	for i, tuples := range other.Buckets {
		h.Buckets[i] += uint64(sign) * tuples
	}
	h.Sum += float64(sign) * other.Sum
}
