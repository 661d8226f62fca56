package main

import (
	"errors"
	"time"
)

// errNotMeasured marks a contestant that did not take part. It is not a failure.
var errNotMeasured = errors.New("not measured")

// entrant is a contestant of which several things are measured in each run.
type entrant struct {
	name string
	runs int
	// absent says why it cannot take part.
	absent error
	// run checks its output, and returns samples of each measure.
	run func(*trial) [][]float64
}

// measure is one column of a race.
type measure struct {
	title string
	unit  unit
}

// race is a contest with a table for each measure. It returns the figures by measure and name.
func (b *bench) race(measures []measure, entrants ...entrant) []map[string]figure {
	contestants := make([]contestant, len(entrants))
	samples := make([][][]float64, len(entrants))
	for i, e := range entrants {
		samples[i] = make([][]float64, len(measures))
		contestants[i] = contestant{e.name, e.runs, func(t *trial) []float64 {
			for m, more := range e.run(t) {
				samples[i][m] = append(samples[i][m], more...)
			}
			return nil
		}}
		if !b.entrants.MatchString(e.name) {
			entrants[i].absent = errors.Join(errNotMeasured, errors.New("left out by -contestants"))
		}
		if entrants[i].absent != nil {
			contestants[i].runs = 0
		}
	}
	outcomes := b.rounds(unit{}, contestants)
	byName := make([]map[string]figure, len(measures))
	for m, measure := range measures {
		figures := make([]figure, len(entrants))
		byName[m] = map[string]figure{}
		for i, e := range entrants {
			figures[i] = figure{e.name, measure.unit, samples[i][m], errors.Join(e.absent, outcomes[i].err)}
			byName[m][e.name] = figures[i]
		}
		b.report.caption(measure.title)
		b.report.table(figures...)
	}
	return byName
}

// fastest returns the figure with the highest median. Unless all were measured, nobody knows which that is.
func fastest(figures ...figure) figure {
	best := figures[0]
	for _, f := range figures {
		if f.err != nil {
			return f
		}
		if f.median() > best.median() {
			best = f
		}
	}
	return best
}

// stretch is the timed part of a run.
type stretch struct {
	from, to time.Time
	// items is how many words or tuples it covers. parts, if it was measured in parts, has the rate of each.
	items   float64
	parts   []float64
	startup time.Duration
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

func (s stretch) costs(u *usage) [][]float64 {
	u.stop()
	rates := s.parts
	if rates == nil {
		rates = []float64{s.items / s.to.Sub(s.from).Seconds()}
	}
	return [][]float64{rates, {(u.cpuAt(s.to) - u.cpuAt(s.from)) * 1e6 / s.items}, {u.peakMegabytes()}, {millis(s.startup)}}
}
