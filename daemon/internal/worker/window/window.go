// Package window keeps the open windows of one task. It has no clock, goroutine or store: tuples and
// the time go in, and windows that are due and changes to save come out.
//
// The tuples of one key are a group. A group is divided into panes, whose tuples leave together: one
// slide of time, or one session. A pane is a list of chunks, and a chunk is what is saved: once, when it
// is new, and then only to be deleted. A window is put together from panes when it fires.
//
// Times are epoch milliseconds. Which windows a tuple joins depends on the watermark when it arrives,
// never on how the input was batched or on when windows were fired.
package window

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/google/btree"

	"rainband/daemon/internal/topology"
	"rainband/daemon/internal/worker/checkpoint"
	"rainband/daemon/internal/worker/grouping"
	"rainband/multilang/component"
)

// These lie before and after every time, with room for arithmetic.
const (
	dawn  int64 = math.MinInt64 / 4
	never int64 = math.MaxInt64 / 4
)

const noKey = "null"

// Source is one stream of one task that feeds the bolt.
type Source struct {
	Component, Stream string
	Task              int
	// Fields are the stream's, and KeyFields those that it is grouped by, if the bolt is keyed.
	Fields, KeyFields []string
}

// Refusal is a tuple that joined no window, by its place in the batch.
type Refusal struct {
	Index int
	Late  bool
	Cause error
}

// Windows is the open windows of one task. It is not safe for concurrent use.
type Windows struct {
	spec topology.Window
	shape
	// index and count place the task among its bolt's. ownHash is the hash of tuples that have no key.
	index, count int
	ownHash      uint64

	senders map[streamOfTask]*sender
	clock   clock
	ended   bool

	groups map[string]*group
	panes  *btree.BTreeG[paneRef]
	agenda agenda
	// serial numbers groups, and the entries that are saved.
	serial  uint64
	size    int
	unsaved unsaved

	// Scratch space.
	values  [][]byte
	records []record
	text    []byte
}

// New returns the windows of task index of count, holding what was saved.
func New(spec topology.Window, sources []Source, index, count int, saved []checkpoint.Entry) (*Windows, error) {
	w := &Windows{
		spec: spec, shape: shapeOf(spec), index: index, count: count, ownHash: lowestHash(index, count),
		senders: map[streamOfTask]*sender{}, groups: map[string]*group{}, panes: btree.NewG(paneTreeDegree, paneRef.less),
	}
	senders := newSenders(sources, spec.Time)
	for _, s := range senders {
		w.senders[streamOfTask{s.Task, s.Stream}] = s
	}
	w.clock = newClock(spec, senders)
	if err := w.restore(saved); err != nil {
		return nil, err
	}
	return w, nil
}

// Add takes a batch from a task and stream.
func (w *Windows) Add(task int, stream string, tuples *component.Tuples, now time.Time) []Refusal {
	var refusals []Refusal
	from := w.senders[streamOfTask{task, stream}]
	if from == nil {
		for i := range tuples.Len() {
			refusals = append(refusals, Refusal{Index: i, Cause: fmt.Errorf("the window does not read stream %s of task %d", stream, task)})
		}
		return refusals
	}
	w.clock.hear(from, now)
	for i := range tuples.Len() {
		if late, err := w.add(record{from: from, tuple: tuples.At(i), time: now.UnixMilli()}); err != nil {
			refusals = append(refusals, Refusal{i, late, err})
		}
	}
	return refusals
}

// AddOvertaking is Add for tuples that may be ahead of earlier ones. They move no watermark until CatchUp.
func (w *Windows) AddOvertaking(task int, stream string, tuples *component.Tuples, now time.Time) []Refusal {
	w.clock.overtaking = true
	defer func() { w.clock.overtaking = false }()
	return w.Add(task, stream, tuples, now)
}

// CatchUp says that every tuple that was overtaken has come.
func (w *Windows) CatchUp() {
	for _, s := range w.clock.senders {
		s.newest = max(s.newest, s.ahead)
	}
}

func (w *Windows) add(r record) (late bool, err error) {
	if w.eventTime {
		w.values = r.tuple.Values(w.values[:0])
		if r.time, err = parseTime(w.values[r.from.timeField], w.spec.Unit, w.spec.Zone != ""); err != nil {
			return false, fmt.Errorf("the field %s %w", w.spec.Time, err)
		}
	}
	g := w.groupOf(r)
	closed := w.clock.watermarkOf(g.hash)
	switch {
	case !w.eventTime && w.tuples > 0:
		w.addCounted(g, r)
	case w.gap > 0:
		late = !w.addToSession(g, r, closed)
	default:
		late = !w.addToPane(g, r, closed)
	}
	if late {
		w.reschedule(g)
		return true, fmt.Errorf("it is late: its %s is %s, and windows have closed up to %s%s, or name a `late` stream",
			w.spec.Time, formatTime(r.time), formatTime(closed), w.lateAdvice(r.time))
	}
	if w.eventTime {
		w.clock.observe(r.from, r.time)
	}
	return false, nil
}

// lateAdvice tells a tuple that is too far out of order from one whose window closed for want of input.
func (w *Windows) lateAdvice(at int64) string {
	if at < w.clock.newest-w.clock.lag {
		return "; raise the window's `lag`"
	}
	return " because the input had ended or gone silent; keep them open with `follow` on a file and a longer `idle`"
}

func (w *Windows) groupOf(r record) *group {
	key := []byte(noKey)
	if r.from.key != nil {
		key = r.from.key.Of(r.tuple)
	}
	g := w.groups[string(key)]
	if g == nil {
		hash := w.ownHash
		if r.from.key != nil {
			hash = grouping.Hash(key)
		}
		g = w.newGroup(string(key), hash)
		w.groups[g.key] = g
	}
	return g
}

// EndSource says that a task will send no more, so that it holds back no watermark.
func (w *Windows) EndSource(task int) { w.clock.endTask(task) }

// End says that the input has ended, which makes every open window due.
func (w *Windows) End() { w.ended = true }

// Fire removes windows that are due, up to about maxBytes, and returns them as a [component.WindowBatch].
// starved says that no input is waiting; only then can a source turn idle. If no window is due, next
// is when to ask again, or zero if only input can change that.
func (w *Windows) Fire(now time.Time, starved bool, maxBytes int) (due component.Tuples, next time.Time) {
	horizon := w.clock.horizon(now, starved)
	if w.ended {
		horizon = never
	}
	for len(w.agenda) > 0 && w.agenda[0].due <= horizon && (due.Len() == 0 || due.Size() < maxBytes) {
		switch g := w.agenda[0]; {
		case w.tuples > 0:
			w.fireCounted(g, &due)
		case w.gap > 0:
			w.fireSession(g, &due)
		default:
			w.fireSlide(g, &due)
		}
	}
	w.releaseScratch()
	if due.Len() > 0 || len(w.agenda) == 0 || w.agenda[0].due == never {
		return due, time.Time{}
	}
	return due, w.clock.nextChance(now, w.agenda[0].due)
}

// releaseScratch keeps one large window from pinning its memory.
func (w *Windows) releaseScratch() {
	const keptRecords, keptBytes = 1 << 12, 1 << 20
	if cap(w.records) > keptRecords || cap(w.text) > keptBytes {
		w.records, w.text = nil, nil
	}
}

// emit adds a window of these records to due, unless there are none.
func (w *Windows) emit(due *component.Tuples, g *group, start, end []byte, records []record) {
	if len(records) == 0 {
		return
	}
	size := 0
	for _, r := range records {
		size += len(r.tuple) + 1
	}
	text := append(slices.Grow(w.text[:0], size+len(records[0].from.runHead)+len("[]]]")), '[')
	for i, r := range records {
		switch {
		case i == 0:
			text = append(text, r.from.runHead...)
		case r.from != records[i-1].from:
			text = append(append(text, "]],"...), r.from.runHead...)
		default:
			text = append(text, ',')
		}
		text = append(text, r.tuple...)
	}
	text = append(text, "]]]"...)
	w.text = text
	due.AppendValues([]byte(g.key), start, end, w.text)
}

// Size returns the memory that the open windows take, in bytes.
func (w *Windows) Size() int { return w.size }
