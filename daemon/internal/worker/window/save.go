package window

import (
	"encoding/binary"
	"strconv"

	"rainband/daemon/internal/worker/checkpoint"
	"rainband/multilang/formats"
)

// The kinds of entry. Every saved value starts with the format's version, its kind, and the shape of the window.
const (
	// clockEntry is a task's index, count and reading. It is shared, and outlives a change of count until it is overtaken.
	clockEntry = iota
	// cursorEntry is an id, a key, and how far that key's windows have fired.
	cursorEntry
	// paneEntry and countedEntry are an id, a key, the group's seal, and a chunk's base, senders and data.
	paneEntry
	countedEntry
)

// unsaved is what has changed since the last save.
type unsaved struct {
	chunks      []*chunk
	cursors     []*group
	deleted     []entryName
	staleClocks []clockName
	// reading is the clock's at that save.
	reading reading
}

func (u *unsaved) touch(c *chunk) {
	if !c.dirty {
		c.dirty = true
		u.chunks = append(u.chunks, c)
	}
}

// forget deletes the entry with an id, unless that is zero.
func (u *unsaved) forget(hash, id uint64) {
	if id != 0 {
		u.deleted = append(u.deleted, entryName{hash, id})
	}
}

// entryName is unique in a bolt: one task has all the entries of a hash, and gives each its own id.
type entryName struct{ hash, id uint64 }

func entryOf(hash, id uint64, value []byte) checkpoint.Entry {
	const base = 36
	var name [28]byte
	key := strconv.AppendUint(append(strconv.AppendUint(name[:0], hash, base), '.'), id, base)
	return checkpoint.Entry{Space: checkpoint.WindowSpace, Key: string(key), Hash: hash, Value: value}
}

// Changed reports whether Changes may have anything to return.
func (w *Windows) Changed() bool {
	u := &w.unsaved
	return len(u.chunks)+len(u.cursors)+len(u.deleted)+len(u.staleClocks) > 0 || u.reading != w.clock.reading
}

// Changes returns what has changed since it was last called. The entries' memory is not used again.
func (w *Windows) Changes() []checkpoint.Entry {
	entries := make([]checkpoint.Entry, 0, len(w.unsaved.deleted)+len(w.unsaved.chunks)+len(w.unsaved.cursors)+1)
	for _, name := range w.unsaved.deleted {
		entries = append(entries, entryOf(name.hash, name.id, nil))
	}
	for _, name := range w.unsaved.staleClocks {
		entries = append(entries, checkpoint.Entry{Space: checkpoint.WindowSpace, Key: name.key(), Hash: w.ownHash})
	}
	for _, c := range w.unsaved.chunks {
		if c.dirty {
			c.dirty, c.open, c.stored = false, false, true
			entries = append(entries, entryOf(c.group.hash, c.id, w.encodeChunk(c)))
		}
	}
	for _, g := range w.unsaved.cursors {
		if !g.moved {
			continue
		}
		if g.moved = false; g.cursorID == 0 {
			g.cursorID = w.nextSerial()
		}
		value := appendBytes(binary.AppendUvarint(w.head(cursorEntry, len(g.key)), g.cursorID), g.key)
		entries = append(entries, entryOf(g.hash, g.cursorID, appendSigned(value, g.fired)))
	}
	if now := w.clock.reading; now != w.unsaved.reading {
		entries = append(entries, checkpoint.Entry{
			Space: checkpoint.WindowSpace, Key: clockName{w.index, w.count}.key(), Hash: w.ownHash, Shared: true,
			Value: appendSigned(w.head(clockEntry, 0), int64(w.index), int64(w.count), now.watermark, now.newest),
		})
	}
	w.unsaved = unsaved{reading: w.clock.reading}
	return entries
}

// head starts a value, with room for size bytes besides the usual.
func (w *Windows) head(kind byte, size int) []byte {
	const usualSize = 64
	var eventTime int64
	if w.eventTime {
		eventTime = 1
	}
	value := append(make([]byte, 0, usualSize+size), byte(formats.Window.Version), kind)
	return appendSigned(value, w.length, w.slide, w.gap, w.tuples, w.step, eventTime)
}

func (w *Windows) encodeChunk(c *chunk) []byte {
	kind := byte(paneEntry)
	if c.counted {
		kind = countedEntry
	}
	value := appendBytes(binary.AppendUvarint(w.head(kind, len(c.group.key)+len(c.data)), c.id), c.group.key)
	value = binary.AppendUvarint(appendSigned(binary.AppendUvarint(value, c.group.sealed), c.base), uint64(len(c.senders)))
	for _, s := range c.senders {
		value = appendBytes(appendBytes(value, s.Component), s.Stream)
		value = binary.AppendUvarint(binary.AppendUvarint(value, uint64(s.layout)), uint64(s.rank))
	}
	return append(value, c.data...)
}

func appendSigned(to []byte, values ...int64) []byte {
	for _, value := range values {
		to = binary.AppendVarint(to, value)
	}
	return to
}
