package main

import (
	"fmt"
	"time"
)

// stretch is the timed part of a run.
type stretch struct {
	from, to time.Time
	// items is how many words or tuples it covers. parts, if it was measured in parts, has the rate of each.
	items   float64
	parts   []float64
	startup time.Duration
	usage   *usage
}

// per returns the stretch in another unit, of which there are factor to each item.
func (s stretch) per(factor float64) stretch {
	s.items *= factor
	for i := range s.parts {
		s.parts[i] *= factor
	}
	return s
}

// costMeasures are the measures of stretch.costs.
func costMeasures(item string) []measure {
	return []measure{
		{"Throughput", unit{" " + item + "/s", 0}},
		{"CPU seconds for a million " + item, unit{" s", 2}},
		{"Peak memory of all processes", megabytes},
		{"Start-up", milliseconds},
	}
}

func (s stretch) costs() [][]float64 {
	u := s.usage
	u.stop()
	rates := s.parts
	if rates == nil {
		rates = []float64{s.items / s.to.Sub(s.from).Seconds()}
	}
	return [][]float64{rates, {(u.cpuAt(s.to) - u.cpuAt(s.from)) * 1e6 / s.items}, {u.peakMegabytes()}, {millis(s.startup)}}
}

// sized enters an engine with as many lines as keep it busy for the time aimed at. guess, in lines a second, sizes its
// first run, and each run the next. A run of less than half the aim is only a trial, and is not counted.
func (b *bench) sized(e engine, c *corpus, aim time.Duration, guess int, run func(t *trial, lines int) stretch) entrant {
	const fewestLines, largestInput, mostTrials = 32, 1 << 30, 3
	lines, most, mostGrowth := float64(guess)*aim.Seconds(), float64(c.linesWithin(largestInput)), 30.0
	if e.metered {
		// Its buffers can hold all of a small input, and then the count gets it in a burst that overstates the rate.
		aim, mostGrowth = aim*5/3, 4
		lines = float64(guess) * aim.Seconds() * meterParts / (meterParts - warmUpParts)
	}
	return b.enter(e, func(t *trial) (costs [][]float64) {
		for trials := 0; ; trials++ {
			var took time.Duration
			size := min(max(lines, fewestLines), most)
			t.check(b.try(func(t *trial) {
				s := run(t, int(size))
				took, costs = s.to.Sub(s.from), s.costs()
			}))
			fmt.Fprintf(b.progress, "  %.0f lines, timed for %s\n", size, took.Round(time.Millisecond))
			lines = size * min(aim.Seconds()/took.Seconds(), mostGrowth)
			if took >= aim/2 || size == most || trials == mostTrials {
				return costs
			}
		}
	})
}
