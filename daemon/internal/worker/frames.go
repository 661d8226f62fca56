package worker

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"rainband/daemon/internal/worker/acker"
	"rainband/multilang/component"
)

// The first byte of a frame between workers. The transport's version covers this format.
const (
	frameBatch byte = iota + 1
	frameNews
	frameCredit
	frameEnd
	frameLost
	frameBusy
)

var errBadFrame = errors.New("a peer sent a malformed frame")

type encoder []byte

func (e encoder) numbers(numbers ...int) encoder {
	for _, number := range numbers {
		e = binary.AppendUvarint(e, uint64(number))
	}
	return e
}

func (e encoder) word(word uint64) encoder { return binary.LittleEndian.AppendUint64(e, word) }
func (e encoder) text(text string) encoder { return append(e.numbers(len(text)), text...) }

func (e encoder) flag(set bool) encoder {
	if set {
		return append(e, 1)
	}
	return append(e, 0)
}

// decoder reads what an encoder wrote. After any fault it yields zeros, and bad is set.
type decoder struct {
	data []byte
	bad  bool
}

func (d *decoder) take(size int) []byte {
	if size > len(d.data) {
		d.data, d.bad = nil, true
		return make([]byte, min(size, 8))
	}
	taken := d.data[:size]
	d.data = d.data[size:]
	return taken
}

func (d *decoder) number() int {
	number, size := binary.Uvarint(d.data)
	if size <= 0 || number > math.MaxInt32 {
		d.data, d.bad = nil, true
		return 0
	}
	d.data = d.data[size:]
	return int(number)
}

// count reads the length of a list, which cannot have more items than there are bytes left.
func (d *decoder) count() int {
	count := d.number()
	if count > len(d.data) {
		d.data, d.bad = nil, true
		return 0
	}
	return count
}

func (d *decoder) word() uint64 { return binary.LittleEndian.Uint64(d.take(8)) }
func (d *decoder) text() string { return string(d.take(d.number())) }
func (d *decoder) flag() bool   { return d.take(1)[0] != 0 }

func encodeBatch(to int, b *batch) []byte {
	e := append(make(encoder, 0, 64+len(b.stream)+22*len(b.spans)+b.tuples.Size()), frameBatch)
	e = e.numbers(to, b.from, b.care.limit).flag(b.care.suspect).text(b.stream).numbers(len(b.spans))
	for _, s := range b.spans {
		e = e.numbers(s.root.task, s.count).word(uint64(s.root.id)).word(s.edge)
	}
	return b.tuples.Pack(e)
}

func encodeNews(owner int, n *news) []byte {
	e := append(make(encoder, 0, 16+16*len(n.updates)), frameNews).numbers(owner, len(n.updates))
	for _, u := range n.updates {
		e = e.word(uint64(u.root.id)).word(u.edges)
	}
	e = e.numbers(len(n.failures))
	for i, f := range n.failures {
		repeats := i > 0 && f.cause == n.failures[i-1].cause // a crash gives thousands the same long cause
		if e = e.word(uint64(f.root.id)).numbers(f.task, f.crowd).flag(f.outage).flag(repeats); !repeats {
			e = e.text(f.cause)
		}
	}
	return e
}

func encodeCredit(task int, owed credit, limit int) []byte {
	return encoder{frameCredit}.numbers(task, owed.bytes, owed.tuples, limit)
}

func encodeEnd(from, to int) []byte { return encoder{frameEnd}.numbers(to, from) }

// apply acts on a frame from a peer.
func (w *Worker) apply(conn *connection, frame []byte) error {
	d := &decoder{data: frame[1:]}
	switch frame[0] {
	case frameBusy:
		return nil
	case frameLost:
		w.loseAll()
		return nil
	}
	id := d.number()
	t := w.tasks[id]
	switch {
	case frame[0] == frameCredit && w.windows[id] != nil && t == nil:
		w.windows[id].release(credit{d.number(), d.number()}, d.number())
	case frame[0] == frameNews && t != nil:
		if n := decodeNews(id, d); !d.bad {
			w.tell(n)
		}
	case frame[0] == frameEnd && t != nil && t.inbox != nil:
		t.inbox.end(d.number())
	case frame[0] == frameBatch && t != nil && t.inbox != nil && conn != nil:
		if b := t.decodeBatch(d); !d.bad {
			b.lender = conn
			w.activity.Add(1)
			t.inbox.push(b)
		}
	default:
		d.bad = true
	}
	if d.bad {
		return errBadFrame
	}
	return nil
}

func (t *task) decodeBatch(d *decoder) *batch {
	b := &batch{from: d.number(), care: care{limit: d.number(), suspect: d.flag()}, stream: d.text()}
	b.spans = make([]span, d.count())
	total := 0
	for i := range b.spans {
		s := &b.spans[i]
		s.root.task, s.count = d.number(), d.number()
		s.root.id, s.edge = acker.ID(d.word()), d.word()
		d.bad = d.bad || s.count == 0
		total += s.count
	}
	subscribed := slices.ContainsFunc(t.spec.Inputs, func(edge component.Edge) bool {
		return edge.From == t.worker.owners[b.from] && edge.Stream == b.stream
	})
	d.bad = d.bad || !subscribed || !b.tuples.Unpack(d.data) || total != b.tuples.Len() || total == 0
	return b
}

func decodeNews(owner int, d *decoder) *news {
	n := &news{updates: make([]update, d.count())}
	for i := range n.updates {
		n.updates[i] = update{root{owner, acker.ID(d.word())}, d.word()}
	}
	var cause string
	for range d.count() {
		f := failure{root: root{owner, acker.ID(d.word())}, task: d.number(), crowd: d.number(), outage: d.flag()}
		if repeats := d.flag(); !repeats {
			cause = d.text()
		}
		f.cause = cause
		n.failures = append(n.failures, f)
	}
	return n
}
