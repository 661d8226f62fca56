// Package grouping chooses the tasks of a bolt that receive a tuple.
package grouping

import (
	"math/bits"
	"math/rand/v2"
	"slices"

	"rainband/multilang/component"
)

// Chooser routes the tuples of one sender along one edge. It is not safe for concurrent use.
type Chooser struct {
	// Tasks is the tasks that may be chosen.
	Tasks []int
	// Pick returns a tuple's place in Tasks. It is nil if every one of Tasks gets every tuple.
	Pick func(tuple component.Tuple) int
}

// New returns the chooser for any edge but a direct one. fields are those of the edge's stream,
// tasks are the bolt's in ascending order, and isLocal tells which of them share the sender's worker.
func New(edge component.Edge, fields []string, tasks []int, isLocal func(task int) bool) Chooser {
	switch edge.Grouping {
	case component.Global:
		tasks = tasks[:1]
	case component.None, component.LocalOrShuffle:
		if local := slices.DeleteFunc(slices.Clone(tasks), func(task int) bool { return !isLocal(task) }); len(local) > 0 {
			tasks = local
		}
	default:
	}
	chooser := Chooser{Tasks: tasks}
	switch {
	case len(tasks) == 1 || edge.Grouping == component.All:
	case edge.Grouping == component.Fields:
		key := NewKey(edge.Fields, fields)
		chooser.Pick = func(tuple component.Tuple) int { return Owner(Hash(key.Of(tuple)), len(tasks)) }
	case edge.Grouping == component.PartialKey:
		chooser.Pick = lessLoadedOfTwo(NewKey(edge.Fields, fields), len(tasks))
	default:
		chooser.Pick = roundRobin(len(tasks))
	}
	return chooser
}

// Owner returns which of count tasks owns a hash. Each task owns one contiguous range.
func Owner(hash uint64, count int) int {
	index, _ := bits.Mul64(hash, uint64(count))
	return int(index)
}

// roundRobin starts at a random task, so that many senders do not all begin with the same one.
func roundRobin(count int) func(component.Tuple) int {
	next := rand.IntN(count)
	return func(component.Tuple) int {
		if next++; next == count {
			next = 0
		}
		return next
	}
}

func lessLoadedOfTwo(key *Key, count int) func(component.Tuple) int {
	sent := make([]uint64, count)
	return func(tuple component.Tuple) int {
		hash := Hash(key.Of(tuple))
		choice := Owner(hash, count)
		if other := (choice + 1 + Owner(hash<<32, count-1)) % count; sent[other] < sent[choice] {
			choice = other
		}
		sent[choice]++
		return choice
	}
}
