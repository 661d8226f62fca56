package main

import (
	"errors"
	"slices"
)

// errNotMeasured marks a contestant that did not take part. It is not a failure.
var errNotMeasured = errors.New("not measured")

// entrant is a contestant of which several things are measured in each run.
type entrant struct {
	name string
	// peer is shared by the set-ups of one system. Only those near its best rate are run again.
	peer string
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
			if outrun(entrants, samples, i) {
				return nil
			}
			for m, more := range e.run(t)[:len(measures)] {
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

// outrun reports whether another set-up of the same peer has already been much faster than entrant i.
func outrun(entrants []entrant, samples [][][]float64, i int) bool {
	const margin = 1.3
	if entrants[i].peer == "" || len(samples[i][0]) == 0 {
		return false
	}
	for j, other := range entrants {
		if other.peer == entrants[i].peer && len(samples[j][0]) > 0 && slices.Min(samples[j][0]) > margin*slices.Max(samples[i][0]) {
			return true
		}
	}
	return false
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
