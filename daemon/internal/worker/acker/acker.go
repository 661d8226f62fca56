// Package acker tracks tuple trees with Storm's XOR trick.
//
// Every edge of a tree is a random number that is XORed into its root twice: once when the edge is
// made and once when it is acked. A task reports the edges that it makes no later than it acks the
// edge that they came from, so whatever the order of arrival, a root reaches zero only when its
// whole tree is acked (or by a 1 in 2^64 chance).
//
// Unlike Storm's, this acker lives with the task that made the root, so a root always exists
// before any news of it, and it has no clock: whoever holds a tuple times it.
//
// A Table is not safe for concurrent use.
package acker

import (
	"iter"
	"math/rand/v2"
)

// ID names a root: a slot, and a generation that tells its successive trees apart.
type ID uint64

// Table holds open trees, each with a value of the owner's. The zero value is empty.
type Table[T any] struct {
	// A slot's value is apart from it, so that an update touches little memory.
	slots  []slot
	values []T
	open   int
	// next goes round the slots. Trees mostly end in the order in which they began, so memory is used in order.
	next int
}

type slot struct {
	xor        uint64
	generation uint32
	open       bool
}

// Len returns the number of open trees.
func (t *Table[T]) Len() int { return t.open }

// Open starts a tree with no edges. The caller gives it its first with Update.
func (t *Table[T]) Open(value T) ID {
	if 8*t.open >= 7*len(t.slots) { // with an eighth free, the search below is short on average
		t.grow()
	}
	for t.next == len(t.slots) || t.slots[t.next].open {
		t.next = (t.next + 1) % (len(t.slots) + 1)
	}
	index := t.next
	s := &t.slots[index]
	*s, t.values[index] = slot{generation: s.generation + 1, open: true}, value
	t.open++
	t.next++
	return ID(s.generation)<<32 | ID(index)
}

func (t *Table[T]) grow() {
	t.next = len(t.slots)
	for range len(t.slots)/4 + 8 {
		// A random first generation keeps news meant for a dead worker's table out of this one.
		t.slots = append(t.slots, slot{generation: rand.Uint32()})
	}
	t.values = append(t.values, make([]T, len(t.slots)-len(t.values))...)
}

func (t *Table[T]) find(id ID) *slot {
	if index := int(uint32(id)); index < len(t.slots) {
		if s := &t.slots[index]; s.open && s.generation == uint32(id>>32) {
			return s
		}
	}
	return nil
}

// Update XORs edges into a tree. If that completes it, the tree is removed and its value returned.
// News of a tree that is gone is ignored.
func (t *Table[T]) Update(id ID, edges uint64) (value T, complete bool) {
	if s := t.find(id); s != nil {
		if s.xor ^= edges; s.xor == 0 {
			return t.Remove(id)
		}
	}
	return value, false
}

// Remove takes a tree out, complete or not.
func (t *Table[T]) Remove(id ID) (value T, found bool) {
	s := t.find(id)
	if s == nil {
		return value, false
	}
	value, t.values[uint32(id)], s.open = t.values[uint32(id)], value, false
	t.open--
	return value, true
}

// IDs yields the open trees. They may be removed meanwhile.
func (t *Table[T]) IDs() iter.Seq[ID] {
	return func(yield func(ID) bool) {
		for index := range t.slots {
			if s := &t.slots[index]; s.open && !yield(ID(s.generation)<<32|ID(index)) {
				return
			}
		}
	}
}
