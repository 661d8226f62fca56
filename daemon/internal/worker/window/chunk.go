package window

import (
	"encoding/binary"
	"iter"
	"slices"

	"rainband/multilang/component"
)

// chunkBytes is the size at which a chunk takes no more tuples.
const chunkBytes = 64 << 10

// record is a tuple in a window. In a count window its time is its number among those of its key.
type record struct {
	from  *sender
	tuple component.Tuple
	time  int64
	// behind is how far the watermark was past time when the tuple came. It is in no window that had closed.
	behind int64
}

// chunk is the records that a pane gained between two saves.
type chunk struct {
	id    uint64
	group *group // nil once it has been dropped
	// data has, for each record, its place in senders, time less base, behind, and the tuple with its length.
	data    []byte
	senders []*sender
	base    int64
	// size is its share of the windows' Size.
	size int
	// counted says that it is of the group's counted pane. open says that it may grow.
	counted, open bool
	// stored says that the store has it, and dirty that it is to be saved.
	stored, dirty bool
}

// put copies a record into a pane.
func (w *Windows) put(g *group, p *pane, r record) {
	var c *chunk
	if len(p.chunks) > 0 {
		c = p.chunks[len(p.chunks)-1]
	}
	if c == nil || !c.open || len(c.data) >= chunkBytes {
		const usualHead = 8
		c = &chunk{id: w.nextSerial(), group: g, base: r.time, counted: p == g.counted, open: true}
		c.data = slices.Grow(c.data, usualHead+len(r.tuple))
		p.chunks = append(p.chunks, c)
		w.unsaved.touch(c)
		w.charge(c, chunkOverhead)
	}
	from := slices.Index(c.senders, r.from)
	if from < 0 {
		from, c.senders = len(c.senders), append(c.senders, r.from)
	}
	before := len(c.data)
	c.data = binary.AppendUvarint(c.data, uint64(from))
	c.data = binary.AppendVarint(binary.AppendVarint(c.data, r.time-c.base), r.behind)
	c.data = appendBytes(c.data, r.tuple)
	w.charge(c, len(c.data)-before)
	p.first, p.last = min(p.first, r.time), max(p.last, r.time)
}

func (w *Windows) charge(c *chunk, size int) {
	c.size += size
	w.size += size
}

func (w *Windows) dropChunk(c *chunk) {
	if c.stored {
		w.unsaved.forget(c.group.hash, c.id)
	}
	w.size -= c.size
	*c = chunk{}
}

// read takes the next record from a reader of the chunk's data.
func (c *chunk) read(data *reader) (r record) {
	if from := data.unsigned(); from < uint64(len(c.senders)) {
		r.from = c.senders[from]
	}
	r.time, r.behind, r.tuple = c.base+data.signed(), data.signed(), data.bytes()
	return r
}

func (c *chunk) records() iter.Seq[record] {
	return func(yield func(record) bool) {
		for data := (reader{rest: c.data}); len(data.rest) > 0; {
			if !yield(c.read(&data)) {
				return
			}
		}
	}
}

func appendBytes[T ~string | ~[]byte](to []byte, text T) []byte {
	return append(binary.AppendUvarint(to, uint64(len(text))), text...)
}

// reader takes values from the front of some bytes. Once they run short it is broken, and returns zeros.
type reader struct {
	rest   []byte
	broken bool
}

func (r *reader) skip(length int) {
	if length <= 0 {
		r.rest, r.broken = nil, true
	} else {
		r.rest = r.rest[length:]
	}
}

func (r *reader) unsigned() uint64 {
	value, length := binary.Uvarint(r.rest)
	r.skip(length)
	return value
}

func (r *reader) signed() int64 {
	value, length := binary.Varint(r.rest)
	r.skip(length)
	return value
}

func (r *reader) bytes() (text []byte) {
	if length := r.unsigned(); length > uint64(len(r.rest)) {
		r.skip(0)
	} else {
		text, r.rest = r.rest[:length], r.rest[length:]
	}
	return text
}
