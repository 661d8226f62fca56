// Package checker judges what a fault run left behind: the sink's file, and ZooKeeper's own transaction logs.
// It imports only the standard library, so that no mistake of the engine's can be repeated here.
package checker

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
)

// The topology under test turns record n into Parts lines, each under the key (Parts*n + part) mod Keys.
// Under exactly-once, a line also has the running count of its key, from a bolt's state.
const (
	Parts = 2
	Keys  = 61
)

// The ways in which a run can be wrong.
var (
	ErrLost       = errors.New("records were lost")
	ErrRepeated   = errors.New("records were repeated")
	ErrMiscounted = errors.New("state is wrong")
	ErrDamaged    = errors.New("the output is damaged")
	ErrTwoLeaders = errors.New("a Nimbus wrote while it was not the leader")
)

// Output follows a sink's file as it grows. The zero value has seen nothing.
type Output struct {
	text []byte
	// times says how often each line has come, by Parts*n + part. counts does so for each key and running count.
	times  map[int]int
	counts map[[2]int]int
	lines  int
	// gap is the first line that has not come.
	gap int
}

// Read takes in the file's present content, up to its last newline. What it has read before must still be there.
func (o *Output) Read(content []byte) error {
	if o.times == nil {
		o.times, o.counts = map[int]int{}, map[[2]int]int{}
	}
	rest, kept := bytes.CutPrefix(content, o.text)
	if !kept {
		return fmt.Errorf("%w: lines that had been written were changed or taken back", ErrDamaged)
	}
	for line := range bytes.Lines(rest[:bytes.LastIndexByte(rest, '\n')+1]) {
		if err := o.add(line); err != nil {
			return err
		}
		o.text = append(o.text, line...)
	}
	return nil
}

func (o *Output) add(line []byte) error {
	record := struct{ N, Part, Key, Count int }{N: -1, Part: -1}
	err := json.Unmarshal(line, &record)
	id := Parts*record.N + record.Part
	if err != nil || record.N < 0 || record.Part < 0 || record.Part >= Parts || record.Key != id%Keys {
		return fmt.Errorf("%w: line %d is %.200q", ErrDamaged, o.lines+1, line)
	}
	o.lines++
	o.times[id]++
	o.counts[[2]int{record.Key, record.Count}]++
	for o.times[o.gap] > 0 {
		o.gap++
	}
	return nil
}

// Whole returns how many records, from the first on, have come with all their parts.
func (o *Output) Whole() int { return o.gap / Parts }

// Has says whether a record has come with all its parts.
func (o *Output) Has(n int) bool {
	for part := range Parts {
		if o.times[Parts*n+part] == 0 {
			return false
		}
	}
	return true
}

// Repeats returns how many lines were repeats of earlier ones.
func (o *Output) Repeats() int { return o.lines - len(o.times) }

// AtLeastOnce checks that the output has the records below fed, and no others.
func (o *Output) AtLeastOnce(fed int) error {
	var err error
	for id := range o.times {
		if id >= Parts*fed {
			err = fmt.Errorf("%w: it has record %d, which was never fed", ErrDamaged, id/Parts)
		}
	}
	return errors.Join(err, offenders(ErrLost, fed, func(n int) bool { return !o.Has(n) }))
}

// ExactlyOnce also checks that no line came twice, and that each key's counts are 1, 2, 3 and so on, once each.
func (o *Output) ExactlyOnce(fed int) error {
	repeated := offenders(ErrRepeated, fed, func(n int) bool {
		for part := range Parts {
			if o.times[Parts*n+part] > 1 {
				return true
			}
		}
		return false
	})
	var miscounted error
	for id := 0; id < Parts*fed && miscounted == nil; id++ {
		key, count := id%Keys, id/Keys+1
		if times := o.counts[[2]int{key, count}]; times != 1 {
			miscounted = fmt.Errorf("%w: key %d had the count %d on %d lines", ErrMiscounted, key, count, times)
		}
	}
	return errors.Join(o.AtLeastOnce(fed), repeated, miscounted)
}

func offenders(fault error, fed int, offends func(n int) bool) error {
	var found []int
	for n := range fed {
		if offends(n) {
			found = append(found, n)
		}
	}
	if len(found) == 0 {
		return nil
	}
	return fmt.Errorf("%w: %d of %d, starting with %v", fault, len(found), fed, found[:min(len(found), 20)])
}
