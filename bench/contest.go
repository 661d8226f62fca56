package main

import (
	"fmt"
	"slices"
)

// contestant is one way of doing a benchmark's work. A run checks its own output, and returns one sample or several.
type contestant struct {
	name string
	runs int
	run  func(*trial) []float64
}

// figure is what was measured of one contestant, or why nothing was.
type figure struct {
	name    string
	unit    unit
	samples []float64
	err     error
}

// contest prints the contestants' figures and returns them in order.
func (b *bench) contest(unit unit, contestants ...contestant) []figure {
	figures := b.rounds(unit, contestants)
	b.report.table(figures...)
	return figures
}

// rounds runs the contestants in turn, round after round, so that a change in the machine's speed reaches them all.
func (b *bench) rounds(unit unit, contestants []contestant) []figure {
	figures := make([]figure, len(contestants))
	rounds := 0
	for i, c := range contestants {
		figures[i] = figure{name: c.name, unit: unit}
		rounds = max(rounds, c.runs)
	}
	for round := range rounds {
		for i, c := range contestants {
			f := &figures[i]
			if round < c.runs && f.err == nil {
				fmt.Fprintf(b.progress, "%s, run %d of %d\n", c.name, round+1, c.runs)
				f.err = b.try(func(t *trial) { f.samples = append(f.samples, c.run(t)...) })
			}
		}
	}
	return figures
}

func (f figure) median() float64 {
	sorted := slices.Sorted(slices.Values(f.samples))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// over returns the ratio of two medians.
func (f figure) over(baseline figure) figure {
	for _, part := range []figure{f, baseline} {
		if part.err != nil {
			return figure{unit: times, err: part.err}
		}
	}
	return figure{unit: times, samples: []float64{f.median() / baseline.median()}}
}
