package worker

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"math"
	"slices"
	"time"

	"rainband/daemon/internal/worker/acker"
	"rainband/daemon/internal/worker/checkpoint"
	"rainband/daemon/internal/worker/outage"
	"rainband/multilang/component"
)

// The first byte of a frame between workers; the sender's epoch follows. The transport's version covers this format.
const (
	frameBatch byte = iota + 1
	frameNews
	frameCredit
	frameMarker
	frameLost
	frameBusy
	frameMail
	frameEpoch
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

// report rounds times up to milliseconds, which errs on the side of the record.
func (e encoder) report(r outage.Report) encoder {
	millis := func(d time.Duration) int {
		return int((min(d, math.MaxInt32*time.Millisecond) + time.Millisecond - 1).Milliseconds())
	}
	return e.numbers(int(r.State), r.Recoveries, millis(r.SinceSuccess), millis(r.UntilQuiet))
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

func (d *decoder) report() outage.Report {
	return outage.Report{
		State: outage.State(d.number()), Recoveries: d.number(),
		SinceSuccess: time.Duration(d.number()) * time.Millisecond, UntilQuiet: time.Duration(d.number()) * time.Millisecond,
	}
}

// frame starts a frame, with room for about size more bytes.
func (f *flow) frame(kind byte, size int) encoder {
	return append(make(encoder, 0, 64+size), kind).word(f.epoch)
}

func (f *flow) encodeBatch(to int, b *batch) []byte {
	e := f.frame(frameBatch, len(b.stream)+22*len(b.spans)+b.tuples.Size())
	e = e.numbers(to, b.from, b.phase, b.care.limit).flag(b.care.suspect).flag(b.care.overtaking).text(b.stream).numbers(len(b.spans))
	for _, s := range b.spans {
		e = e.numbers(s.root.task, s.count).word(uint64(s.root.id)).word(s.edge)
	}
	return b.tuples.Pack(e)
}

func (f *flow) encodeNews(owner int, n *news) []byte {
	e := f.frame(frameNews, 16*len(n.updates)).numbers(owner, len(n.updates))
	for _, u := range n.updates {
		e = e.word(uint64(u.root.id)).word(u.edges)
	}
	e = e.numbers(len(n.failures))
	for i, failed := range n.failures {
		repeats := i > 0 && failed.cause == n.failures[i-1].cause // a crash gives thousands the same long cause
		if e = e.word(uint64(failed.root.id)).numbers(failed.task, failed.crowd).report(failed.report).flag(repeats); !repeats {
			e = e.text(failed.cause)
		}
	}
	return e
}

// apply acts on a frame of this flow's epoch.
func (f *flow) apply(conn *connection, kind byte, d *decoder) error {
	switch {
	case kind == frameBusy || kind == frameEpoch:
	case kind == frameLost && f.exactlyOnce:
		f.rollBack("another worker asked for it")
	case kind == frameLost:
		f.loseAll()
	case kind == frameMail:
		f.applyMail(conn, d)
	default:
		f.applyToTask(conn, kind, d)
	}
	if d.bad {
		return errBadFrame
	}
	return nil
}

func (f *flow) applyToTask(conn *connection, kind byte, d *decoder) {
	id := d.number()
	switch t := f.tasks[id]; {
	case kind == frameCredit && f.credit[id] != nil && t == nil:
		account := &f.credit[id][d.number()&1]
		account.release(credit{d.number(), d.number()}, d.number())
	case kind == frameNews && t != nil:
		if n := decodeNews(id, d); !d.bad {
			f.tell(n)
		}
	case kind == frameMarker && t != nil && t.inbox != nil:
		if from, marker := d.number(), checkpoint.Marker(d.number()); !d.bad {
			t.inbox.mark(from, marker)
		}
	case kind == frameBatch && t != nil && t.inbox != nil:
		if b := t.decodeBatch(d); !d.bad {
			b.lender = conn
			f.activity.Add(1)
			t.inbox.push(b)
		}
	default:
		d.bad = true
	}
}

// mail is a message to or from the keeper.
type mail struct {
	Request *checkpoint.Request
	Task    int
	Notice  *checkpoint.Notice
}

func (m *mail) encode() []byte {
	var text bytes.Buffer
	_ = gob.NewEncoder(&text).Encode(m) // its types all encode, and a buffer takes everything
	return text.Bytes()
}

func (f *flow) applyMail(conn *connection, d *decoder) {
	first, last := d.flag(), d.flag()
	if first {
		conn.mail = nil
	}
	if conn.mail = append(conn.mail, d.data...); !last {
		return
	}
	var m mail
	err := gob.NewDecoder(bytes.NewReader(conn.mail)).Decode(&m)
	switch conn.mail = nil; {
	case err == nil && m.Request != nil && f.keeps():
		f.request(*m.Request)
	case err == nil && m.Notice != nil && f.tasks[m.Task] != nil:
		f.notify(m.Task, *m.Notice)
	default:
		d.bad = true
	}
}

func (t *task) decodeBatch(d *decoder) *batch {
	b := &batch{label: label{from: d.number(), phase: d.number() & 1, care: care{limit: d.number(), suspect: d.flag(), overtaking: d.flag()}, stream: d.text()}}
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
		return edge.From == t.flow.owners[b.from] && edge.Stream == b.stream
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
		f := failure{root: root{owner, acker.ID(d.word())}, task: d.number(), crowd: d.number(), report: d.report()}
		if repeats := d.flag(); !repeats {
			cause = d.text()
		}
		f.cause = cause
		n.failures = append(n.failures, f)
	}
	return n
}
