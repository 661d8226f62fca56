package meter

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"rainband/daemon/internal/topology"
	"rainband/multilang/component"
)

// Limits on taps, in each worker.
const (
	DefaultTapRate = 20
	MaxTapRate     = 1000
	MaxTapBytes    = 4 << 10
	maxTaps        = 32
)

// TapQuery chooses the tuples that a tap samples.
type TapQuery struct {
	// Component is where they are emitted, or where they arrive if it emits nothing.
	// Stream, and To for one edge, narrow them down if set.
	Component string `json:"component"`
	Stream    string `json:"stream,omitempty"`
	To        string `json:"to,omitempty"`
	// Rate is the most tuples a second from each worker. Zero is DefaultTapRate.
	Rate int `json:"rate,omitempty"`
}

// Values spells the query for a URL.
func (q TapQuery) Values() url.Values {
	return url.Values{"component": {q.Component}, "stream": {q.Stream}, "to": {q.To}, "rate": {strconv.Itoa(q.Rate)}}
}

// ParseTapQuery reads what [TapQuery.Values] wrote. A bad rate is left for [TapQuery.Sources] to refuse.
func ParseTapQuery(values url.Values) TapQuery {
	rate, err := strconv.Atoi(values.Get("rate"))
	if err != nil && values.Has("rate") {
		rate = -1
	}
	return TapQuery{values.Get("component"), values.Get("stream"), values.Get("to"), rate}
}

// Source is one stream of one component.
type Source struct{ Component, Stream string }

// Sources returns the streams that the query is about, or says why there are none.
func (q TapQuery) Sources(top *topology.Topology) ([]Source, error) {
	spec := top.Component(q.Component)
	switch {
	case q.Rate < 0 || q.Rate > MaxTapRate:
		return nil, fmt.Errorf("the rate of a tap must be from 1 to %d tuples a second", MaxTapRate)
	case spec == nil:
		var ids []string
		for _, c := range top.Components {
			ids = append(ids, c.ID)
		}
		return nil, fmt.Errorf("%s has no component %.80q; it has %s", top.Name, q.Component, strings.Join(ids, ", "))
	}
	var sources []Source
	if edges := top.Subscribers(spec.ID); q.To != "" || len(spec.Outputs) == 0 {
		for _, edge := range slices.Concat(edges, spec.Inputs) {
			if edge.To == q.To || q.To == "" {
				sources = append(sources, Source{edge.From, edge.Stream})
			}
		}
	} else {
		for stream := range spec.Outputs {
			sources = append(sources, Source{spec.ID, stream})
		}
	}
	if sources = slices.DeleteFunc(sources, func(s Source) bool { return q.Stream != "" && s.Stream != q.Stream }); len(sources) == 0 {
		return nil, fmt.Errorf("%s has no such stream or edge; `rainband validate --graph` shows those that it has", spec.ID)
	}
	return sources, nil
}

// Tapped is one tuple that a tap saw.
type Tapped struct {
	Time      time.Time `json:"time"`
	Component string    `json:"component"`
	Task      int       `json:"task"`
	Stream    string    `json:"stream"`
	// Text is the tuple as a JSON array. If Cut is set, it is only the start of one.
	Text string `json:"text"`
	Cut  bool   `json:"cut,omitempty"`
	// Skipped counts the tuples that this worker passed over since the last one shown.
	Skipped uint64 `json:"skipped,omitempty"`
}

// Taps is the open taps of a worker. Offering tuples to them never waits for a reader.
type Taps struct {
	changing sync.Mutex
	open     atomic.Pointer[[]*tap] // nil while there are none
}

type tap struct {
	query   TapQuery
	sources []Source
	seen    chan Tapped

	mu sync.Mutex
	// allowance is how many tuples may be shown, as of refilled.
	allowance float64
	refilled  time.Time
	skipped   uint64
}

// Watch shows tuples until ctx ends or show fails.
func (t *Taps) Watch(ctx context.Context, top *topology.Topology, query TapQuery, show func(Tapped) error) error {
	sources, err := query.Sources(top)
	if err != nil {
		return err
	}
	if query.Rate == 0 {
		query.Rate = DefaultTapRate
	}
	mine := &tap{query: query, sources: sources, seen: make(chan Tapped, query.Rate)}
	defer t.change(func(taps []*tap) []*tap { return slices.DeleteFunc(taps, func(p *tap) bool { return p == mine }) })
	if t.change(func(taps []*tap) []*tap { return append(taps, mine) }) > maxTaps {
		return errors.New("too many taps are open; close one first")
	}
	for {
		select {
		case tuple := <-mine.seen:
			if err := show(tuple); err != nil {
				return err
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (t *Taps) change(edit func([]*tap) []*tap) (count int) {
	t.changing.Lock()
	defer t.changing.Unlock()
	var taps []*tap
	if old := t.open.Load(); old != nil {
		taps = slices.Clone(*old)
	}
	if taps = edit(taps); len(taps) == 0 {
		t.open.Store(nil)
	} else {
		t.open.Store(&taps)
	}
	return len(taps)
}

// Offer lets the taps sample an emit. directTo is the bolt that it is for, if it names a task.
func (t *Taps) Offer(from Source, task int, directTo string, tuples *component.Tuples) {
	taps := t.open.Load()
	if taps == nil {
		return
	}
	for _, p := range *taps {
		if slices.Contains(p.sources, from) && (directTo == "" || p.query.To == "" || p.query.To == directTo) {
			p.sample(Tapped{Time: time.Now(), Component: from.Component, Task: task, Stream: from.Stream}, tuples)
		}
	}
}

func (p *tap) sample(seen Tapped, tuples *component.Tuples) {
	p.mu.Lock()
	defer p.mu.Unlock()
	rate := float64(p.query.Rate)
	p.allowance, p.refilled = min(p.allowance+seen.Time.Sub(p.refilled).Seconds()*rate, rate), seen.Time
	shown := 0
	for ; shown < tuples.Len() && p.allowance >= 1 && len(p.seen) < cap(p.seen); shown++ {
		text := tuples.At(shown)
		seen.Text, seen.Cut = strings.ToValidUTF8(string(text[:min(len(text), MaxTapBytes)]), "\uFFFD"), len(text) > MaxTapBytes
		seen.Skipped, p.skipped = p.skipped, 0
		p.seen <- seen
		p.allowance--
	}
	p.skipped += uint64(tuples.Len() - shown)
}
