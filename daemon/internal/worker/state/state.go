// Package state is the worker's copy of one task's keyed state. It knows what has changed since the
// last checkpoint, and which keys are oldest.
package state

import (
	"bytes"
	"iter"
	"time"

	"rainband/daemon/internal/worker/checkpoint"
	"rainband/daemon/internal/worker/grouping"
)

// entryOverhead is roughly what an entry costs beyond its key and value, in bytes.
const entryOverhead = 128

type entry struct {
	key     string
	value   []byte // nil once deleted
	written int64  // Unix nanoseconds
	changed bool
	// The live entries form a ring, in the order of their last write if there is a ttl.
	older, newer *entry
}

// Map holds JSON values by canonical JSON key. It is not safe for concurrent use.
type Map struct {
	ttl     time.Duration
	entries map[string]*entry // with deleted ones until their deletion is saved
	changed []*entry
	ring    entry
	size    int
}

// New returns a map that holds saved entries, which must be in the order of Written if there is a ttl.
func New(ttl time.Duration, saved []checkpoint.Entry) *Map {
	m := &Map{ttl: ttl, entries: make(map[string]*entry, len(saved))}
	m.ring.older, m.ring.newer = &m.ring, &m.ring
	for i := range saved {
		e := &entry{key: saved[i].Key, value: saved[i].Value, written: saved[i].Written.UnixNano()}
		m.entries[e.key] = e
		m.link(e)
	}
	return m
}

func (m *Map) link(e *entry) {
	e.older, e.newer = m.ring.older, &m.ring
	e.older.newer, m.ring.older = e, e
	m.size += len(e.key) + len(e.value) + entryOverhead
}

func (m *Map) unlink(e *entry) {
	e.older.newer, e.newer.older = e.newer, e.older
	m.size -= len(e.key) + len(e.value) + entryOverhead
}

// Get returns a key's value, or nil. It is valid until the next Set.
func (m *Map) Get(key []byte) []byte {
	if e := m.entries[string(key)]; e != nil {
		return e.value
	}
	return nil
}

// Set copies a value in, or deletes the key if value is nil.
func (m *Map) Set(key, value []byte, now time.Time) {
	e := m.entries[string(key)]
	switch {
	case e == nil && value == nil:
		return
	case e == nil:
		e = &entry{key: string(key)}
		m.entries[e.key] = e
	case bytes.Equal(e.value, value) && (m.ttl == 0 || value == nil):
		return
	case e.changed && e.value != nil && value != nil && m.ttl == 0: // the common case, and the order is of no use
		m.size += len(value) - len(e.value)
		e.value, e.written = append(e.value[:0], value...), now.UnixNano()
		return
	case e.value != nil:
		m.unlink(e)
	}
	if !e.changed { // its old value may be in a checkpoint, so the memory cannot be reused
		e.changed, e.value = true, nil
		m.changed = append(m.changed, e)
	}
	if value == nil {
		e.value = nil
		return
	}
	e.value, e.written = append(e.value[:0], value...), now.UnixNano()
	m.link(e)
}

// All yields every key and value.
func (m *Map) All() iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		for e := m.ring.newer; e != &m.ring && yield(e.key, e.value); {
			e = e.newer
		}
	}
}

// Oldest returns the entry that expires first, and when. expires is zero if none ever will.
func (m *Map) Oldest() (key string, value []byte, expires time.Time) {
	if e := m.ring.newer; e != &m.ring && m.ttl > 0 {
		return e.key, e.value, time.Unix(0, e.written).Add(m.ttl)
	}
	return "", nil, expires
}

// Size returns the memory that the state takes, in bytes.
func (m *Map) Size() int { return m.size }

// Changed reports whether Changes has anything to return.
func (m *Map) Changed() bool { return len(m.changed) > 0 }

// Changes returns what has changed since it was last called.
func (m *Map) Changes() []checkpoint.Entry {
	changes := make([]checkpoint.Entry, len(m.changed))
	for i, e := range m.changed {
		changes[i] = checkpoint.Entry{Key: e.key, Hash: grouping.Hash([]byte(e.key)), Value: e.value, Written: time.Unix(0, e.written)}
		if e.changed = false; e.value == nil {
			delete(m.entries, e.key)
		}
	}
	m.changed = nil
	return changes
}
