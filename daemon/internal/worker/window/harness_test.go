package window

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"rainband/daemon/internal/topology"
	"rainband/daemon/internal/worker/checkpoint"
	"rainband/daemon/internal/worker/grouping"
	"rainband/multilang/component"
)

const epoch = 1_700_000_040_000

// bolt is the tasks of a windowed bolt, and their store.
type bolt struct {
	t       testing.TB
	spec    topology.Window
	senders int
	keyed   bool
	// firstSender changes with each restart, as task ids may.
	firstSender int
	tasks       []*Windows
	store       map[string]checkpoint.Entry
	now         time.Time
	fired       []string
}

func newBolt(t testing.TB, spec topology.Window, senders int, keyed bool) *bolt {
	b := &bolt{t: t, spec: spec, senders: senders, keyed: keyed, store: map[string]checkpoint.Entry{}, now: time.UnixMilli(epoch)}
	b.restart(1)
	return b
}

func (b *bolt) sources() (sources []Source) {
	for i := range b.senders {
		source := Source{Component: "in", Stream: "default", Task: b.firstSender + i, Fields: []string{"key", "at", "id"}}
		if b.keyed {
			source.KeyFields = []string{"key"}
		}
		sources = append(sources, source)
	}
	return sources
}

func (b *bolt) saved(index, count int) (entries []checkpoint.Entry) {
	for _, entry := range b.store {
		if entry.Shared || grouping.Owner(entry.Hash, count) == index {
			entries = append(entries, entry)
		}
	}
	return entries
}

func (b *bolt) restart(count int) {
	b.save()
	b.tasks, b.firstSender = nil, b.firstSender+7
	for index := range count {
		w, err := New(b.spec, b.sources(), index, count, b.saved(index, count))
		if err != nil {
			b.t.Fatal(err)
		}
		b.tasks = append(b.tasks, w)
	}
}

// save commits every task's changes, and returns their number and size.
func (b *bolt) save() (entries, bytes int) {
	written := map[string]bool{}
	for _, w := range b.tasks {
		changed := w.Changed()
		for _, entry := range w.Changes() {
			if _, exists := b.store[entry.Key]; written[entry.Key] || !changed || entry.Value == nil && !exists {
				b.t.Fatalf("entry %s is written twice, unannounced, or deleted in vain", entry.Key)
			}
			written[entry.Key], b.store[entry.Key], bytes = true, entry, bytes+len(entry.Value)
			if entry.Value == nil {
				delete(b.store, entry.Key)
			}
		}
	}
	return len(written), bytes
}

func (b *bolt) owner(key string) int { return grouping.Owner(grouping.Hash([]byte(key)), len(b.tasks)) }

// send returns the ids of the events that were late. Without a key, the id chooses the task.
func (b *bolt) send(sender int, events ...event) (late []int) {
	for index, w := range b.tasks {
		var tuples component.Tuples
		var ids []int
		for _, e := range events {
			if b.keyed && b.owner(e.key) == index || !b.keyed && e.id%len(b.tasks) == index {
				tuples.AppendValues(fmt.Appendf(nil, "%s,%d,%d", e.key, e.at, e.id))
				ids = append(ids, e.id)
			}
		}
		if len(ids) == 0 {
			continue
		}
		for _, refusal := range w.Add(b.firstSender+sender, "default", &tuples, b.now) {
			if late = append(late, ids[refusal.Index]); !refusal.Late {
				b.t.Fatal(refusal.Cause)
			}
		}
	}
	slices.Sort(late)
	return late
}

func (b *bolt) wait(d time.Duration) { b.now = b.now.Add(d) }

// fireOnce returns when the last task wants to be asked again.
func (b *bolt) fireOnce(maxBytes int) (next time.Time) {
	for _, w := range b.tasks {
		var due component.Tuples
		due, next = w.Fire(b.now, true, maxBytes)
		for i := range due.Len() {
			b.fired = append(b.fired, b.describe(due.At(i)))
		}
	}
	return next
}

// starve fires for a while, only at the times that the task asks for.
func (b *bolt) starve(d time.Duration) {
	for until := b.now.Add(d); ; {
		before := len(b.fired)
		switch next := b.fireOnce(1 << 30); {
		case len(b.fired) > before:
		case next.IsZero() || next.After(until):
			b.now = until
			return
		case !next.After(b.now):
			b.t.Fatal("nothing is due, yet it asks again at once")
		default:
			b.now = next
		}
	}
}

func (b *bolt) describe(window component.Tuple) string {
	if !json.Valid(window) {
		b.t.Fatalf("not JSON: %s", window)
	}
	parts := window.Values(nil)
	var ids []string
	for _, run := range component.Tuple(parts[3]).Values(nil) {
		head := component.Tuple(run).Values(nil)
		if !slices.ContainsFunc(b.sources(), func(s Source) bool {
			return fmt.Sprintf("%q %q %d", s.Component, s.Stream, s.Task) == fmt.Sprintf("%s %s %s", head[0], head[1], head[2])
		}) {
			b.t.Fatalf("unknown sender in %s", run)
		}
		for _, tuple := range component.Tuple(head[3]).Values(nil) {
			ids = append(ids, string(component.Tuple(tuple).Values(nil)[2]))
		}
	}
	return fmt.Sprintf("%s %s %s %v", parts[0], parts[1], parts[2], ids)
}

func (b *bolt) end() {
	for _, w := range b.tasks {
		w.End()
	}
}

// finish ends the input, checks that nothing is left, and returns every window that fired.
func (b *bolt) finish() []string {
	b.end()
	b.fireOnce(1 << 30)
	b.save()
	for _, w := range b.tasks {
		if w.Size() != 0 || w.Changed() {
			b.t.Errorf("%d bytes are left, or changes", w.Size())
		}
	}
	for key, entry := range b.store {
		if !entry.Shared {
			b.t.Errorf("entry %s is left", key)
		}
	}
	slices.Sort(b.fired)
	return b.fired
}

// idsOf returns the list of ids that ends a window's description.
func idsOf(description string) string { return strings.SplitN(description, " ", 4)[3] }
