package window

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"rainband/daemon/internal/topology"
)

type event struct {
	key string
	at  int64
	id  int
}

type span struct {
	key        string
	start, end int64
	events     []event
}

// model keeps every window that there has ever been, each with its own copy of its tuples.
type model struct {
	spec    topology.Window
	windows []*span
	counted map[string][]event
}

// add reports whether the event joined a window that ends after the watermark.
func (m *model) add(e event, watermark int64) (joined bool) {
	switch length, slide := m.spec.Length.Milliseconds(), m.spec.Slide.Milliseconds(); {
	case m.spec.Gap > 0:
		return m.addToSession(e, watermark)
	case m.spec.Count > 0:
		if joined = m.spec.Time == "" || (e.at/1000+1)*1000 > watermark; joined {
			m.counted[e.key] = append(m.counted[e.key], e)
		}
	default:
		for start := e.at / slide * slide; start+length > max(e.at, watermark); start -= slide {
			at := slices.IndexFunc(m.windows, func(s *span) bool { return s.key == e.key && s.start == start })
			if at < 0 {
				at, m.windows = len(m.windows), append(m.windows, &span{key: e.key, start: start, end: start + length})
			}
			m.windows[at].events, joined = append(m.windows[at].events, e), true
		}
	}
	return joined
}

func (m *model) addToSession(e event, watermark int64) bool {
	own := span{e.key, e.at, e.at + m.spec.Gap.Milliseconds(), []event{e}}
	merged := own
	m.windows = slices.DeleteFunc(m.windows, func(s *span) bool {
		touches := s.key == e.key && s.end > watermark && s.start < own.end && own.start < s.end
		if touches {
			merged = span{e.key, min(merged.start, s.start), max(merged.end, s.end), append(merged.events, s.events...)}
		}
		return touches
	})
	if merged.end > watermark {
		m.windows = append(m.windows, &merged)
	}
	return merged.end > watermark
}

func (m *model) results() (lines []string) {
	inOrder := func(events []event) (ids []int) {
		slices.SortFunc(events, func(a, b event) int { return cmp.Or(cmp.Compare(a.at, b.at), a.id-b.id) })
		for _, e := range events {
			ids = append(ids, e.id)
		}
		return ids
	}
	for _, s := range m.windows {
		lines = append(lines, fmt.Sprintf("%s %d %d %v", s.key, s.start, s.end, inOrder(s.events)))
	}
	for key, events := range m.counted {
		ids, step := inOrder(events), m.spec.SlideCount
		for end := step; end-step < len(ids); end += step {
			lines = append(lines, fmt.Sprintf("%s null null %v", key, ids[max(end-m.spec.Count, 0):min(end, len(ids))]))
		}
	}
	slices.Sort(lines)
	return lines
}

func randomSpec(random *rand.Rand) (spec topology.Window) {
	const tick = 100 * time.Millisecond
	size := 1 + random.IntN(12)
	slide := min(size, 1+random.IntN(size*3/2))
	switch random.IntN(3) {
	case 0:
		spec.Length, spec.Slide = time.Duration(size)*tick, time.Duration(slide)*tick
	case 1:
		spec.Count, spec.SlideCount = size, slide
	default:
		spec.Gap = time.Duration(size) * tick
	}
	if random.IntN(4) > 0 {
		spec.Time, spec.Unit, spec.Lag, spec.Idle = "at", "ms", time.Duration(random.IntN(3)*random.IntN(10))*tick, time.Hour
	}
	return spec
}

// trial feeds a bolt and the model the same events, and keeps the model's own watermark for each key.
type trial struct {
	*bolt
	random    *rand.Rand
	model     model
	keys      []string
	watermark map[string]int64
	// newest has, for each task, the time of each sender.
	newest [][]int64
	lastID int
}

func (tr *trial) restart(tasks int) {
	tr.bolt.restart(tasks)
	tr.newest = nil
	for range tasks {
		tr.newest = append(tr.newest, make([]int64, tr.senders))
	}
}

func (tr *trial) sendBatch() {
	sender := tr.random.IntN(tr.senders)
	var events []event
	var wantLate []int
	for range 1 + tr.random.IntN(8) {
		tr.lastID++
		e := event{tr.keys[tr.random.IntN(len(tr.keys))], tr.now.UnixMilli(), tr.lastID}
		if tr.spec.Time != "" {
			e.at += int64(tr.random.IntN(5)*tr.random.IntN(20)) * -50
		}
		events = append(events, e)
		if !tr.model.add(e, tr.watermark[e.key]) {
			wantLate = append(wantLate, e.id)
			continue
		}
		newest := tr.newest[tr.owner(e.key)]
		newest[sender] = max(newest[sender], e.at)
		for _, key := range tr.keys {
			if tr.spec.Time != "" && tr.owner(key) == tr.owner(e.key) {
				tr.watermark[key] = max(tr.watermark[key], slices.Min(newest)-tr.spec.Lag.Milliseconds())
			}
		}
	}
	if late := tr.send(sender, events...); !slices.Equal(late, wantLate) {
		tr.t.Fatalf("%+v: late were %v; want %v", tr.spec, late, wantLate)
	}
}

func TestWindowsAgreeWithANaiveModel(t *testing.T) {
	for seed := range uint64(1000) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			spec := randomSpec(random)
			tr := trial{
				bolt: newBolt(t, spec, 1+random.IntN(3), true), random: random, model: model{spec: spec, counted: map[string][]event{}},
				keys: []string{`"a"`, `"b"`, `3`, `null`, `"e"`}[:1+random.IntN(5)], watermark: map[string]int64{},
			}
			tr.restart(1 + random.IntN(3))
			for range 150 {
				switch choice := random.IntN(20); {
				case choice < 8:
					tr.sendBatch()
				case choice < 13:
					tr.wait(time.Duration(random.IntN(4)*random.IntN(8)) * 50 * time.Millisecond)
				case choice < 16:
					tr.fireOnce(random.IntN(300))
				case choice < 19:
					tr.save()
				default:
					tr.restart(1 + random.IntN(4))
				}
			}
			for range 3 { // the end may be interrupted too
				tr.restart(1 + random.IntN(4))
				tr.end()
				tr.fireOnce(random.IntN(300))
			}
			got := tr.finish()
			if want := tr.model.results(); !slices.Equal(got, want) {
				t.Errorf("%+v:\n got %q\nwant %q", spec, got, want)
			}
		})
	}
}
