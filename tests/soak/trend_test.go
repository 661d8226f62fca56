//go:build linux

package soak

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// blocks is how many equal parts a series is cut into.
const blocks = 8

// resource is something that can leak.
type resource struct {
	name, unit string
	// slack is the growth that is always allowed. A level that is ten times as high is allowed a tenth of itself.
	slack float64
}

var (
	memory     = resource{"memory", "MiB", 8}
	heap       = resource{"live heap", "MiB", 4}
	disk       = resource{"disk", "MiB", 8}
	storeSpare = resource{"spare room in the store", "MiB", 32}
	goroutines = resource{"goroutines", "", 4}
	openFiles  = resource{"descriptors", "", 3}
	processes  = resource{"processes", "", 3}
	nodes      = resource{"nodes", "", 1}
	series     = resource{"metric series", "", 1}
)

// trend is a series' usual level, and how much it grew from its start to its end.
type trend struct{ level, growth, allowed float64 }

func (t trend) leaks() bool { return t.growth > t.allowed }

// trendOf takes the least growth of the troughs, the middle and the peaks. A leak raises all three, whereas
// work in flight only moves a value between its usual bounds.
func (r resource) trendOf(values []float64) trend {
	level := quantile(values, 0.5)
	growth := min(growthOf(values, 0.1), growthOf(values, 0.5), growthOf(values, 0.9))
	return trend{level: level, growth: growth, allowed: max(r.slack, level/10)}
}

// growthOf fits a line to one quantile of each block. Least squares, unlike a robust fit, feels a leak that starts late.
func growthOf(values []float64, share float64) float64 {
	var moment, spread float64
	for i := range blocks {
		fromMiddle := float64(i) - (blocks-1)/2.0
		moment += fromMiddle * quantile(values[i*len(values)/blocks:(i+1)*len(values)/blocks], share)
		spread += fromMiddle * fromMiddle
	}
	return moment / spread * blocks
}

func quantile(values []float64, share float64) float64 {
	return slices.Sorted(slices.Values(values))[int(share*float64(len(values)))]
}

func TestTheTrendTellsLeaksFromNoise(t *testing.T) {
	const samples = 288
	for name, c := range map[string]struct {
		extra func(i int) float64
		leaks bool
	}{
		"noise alone":             {func(int) float64 { return 0 }, false},
		"a sawtooth":              {func(i int) float64 { return float64(i % 7 * 5) }, false},
		"a spike at the end":      {func(i int) float64 { return float64(i / (samples - 5) * 500) }, false},
		"ever more often busy":    {func(i int) float64 { return map[bool]float64{true: 30}[i%36 < 8+i/14] }, false},
		"a fall":                  {func(i int) float64 { return float64(samples-i) / 4 }, false},
		"a leak within the noise": {func(i int) float64 { return 14 * float64(i) / samples }, true},
		"a leak under a sawtooth": {func(i int) float64 { return float64(i%7*5) + 25*float64(i)/samples }, true},
		"a leak that starts late": {func(i int) float64 { return float64(max(i-samples*3/4, 0)) * 0.75 }, true},
	} {
		for seed := range uint64(100) {
			random, values := rand.New(rand.NewPCG(seed, 0)), make([]float64, samples)
			for i := range values {
				values[i] = 45 + 12*random.Float64() + c.extra(i)
			}
			if got := memory.trendOf(values); got.leaks() != c.leaks {
				t.Errorf("%s, seed %d: %+v", name, seed, got)
			}
		}
	}
}
