package worker_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"rainband/daemon/internal/worker/checkpoint"
	"rainband/multilang/component"
)

// world is what outlasts the workers of a mesh: its input, its store and what its sink has published.
// The store has the entries of one bolt, and loses the answer to every fifth commit.
type world struct {
	// The input is the numbers below total, of which those below offered can be read yet.
	total   int
	offered atomic.Int64
	// bad, if set, picks the numbers that the counting bolt fails.
	bad func(n int) bool

	mu      sync.Mutex
	saved   checkpoint.Saved
	entries map[string]checkpoint.Entry
	letters []string
	commits int
	// finishes counts the calls to the counting bolt's Finish.
	finishes int
	// output counts the tuples that the sink has shown, and ledger is each writer's last publication.
	output map[string]int
	ledger map[string]uint64
}

func newWorld(total int) *world {
	return &world{
		total: total, saved: checkpoint.Saved{ID: "world"},
		entries: map[string]checkpoint.Entry{}, output: map[string]int{}, ledger: map[string]uint64{},
	}
}

func (w *world) Begin(context.Context) (*checkpoint.Saved, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.saved.Epoch++
	saved := w.saved
	saved.Tasks, saved.Outputs = slices.Clone(saved.Tasks), slices.Clone(saved.Outputs)
	return &saved, nil
}

func (w *world) Load(_ context.Context, _ string, each func(checkpoint.Entry)) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	for entry := range maps.Values(w.entries) {
		each(entry)
	}
	return nil
}

func (w *world) Commit(_ context.Context, commit *checkpoint.Commit) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if commit.Sequence <= w.saved.Sequence {
		return nil
	}
	w.saved.Sequence, w.saved.Complete = commit.Sequence, commit.Complete
	for _, row := range commit.Tasks {
		w.saved.Tasks = append(slices.DeleteFunc(w.saved.Tasks, func(old checkpoint.Task) bool {
			return old.Component == row.Component && old.Index == row.Index
		}), row)
	}
	for _, entry := range commit.Entries["count"] {
		w.entries[entry.Key] = entry
	}
	w.saved.Outputs = append(w.saved.Outputs, commit.Outputs...)
	for _, done := range commit.Published {
		w.saved.Outputs = slices.DeleteFunc(w.saved.Outputs, func(o checkpoint.Output) bool { return o.Index == done.Index && o.Sequence == done.Sequence })
	}
	for _, letter := range commit.Letters {
		w.letters = append(w.letters, string(letter.Tuple))
	}
	if w.commits++; w.commits%5 == 0 {
		return errors.New("the answer was lost")
	}
	return nil
}

// shown returns how many different tuples the sink has shown.
func (w *world) shown() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.output)
}

func (w *world) builtins() []component.Builtin {
	return []component.Builtin{
		{Name: "numbers", NewSpout: func(component.Options) component.Spout { return &worldSpout{world: w} }},
		{Name: "pass", NewBolt: func(component.Options) component.Bolt { return &meshBolt{kind: "pass"} }},
		{Name: "count", NewBolt: func(component.Options) component.Bolt { return &countBolt{world: w, counts: map[string]int{}} }},
		{Name: "show", NewBolt: func(component.Options) component.Bolt { return &showBolt{world: w} }},
	}
}

// worldSpout emits its share of the numbers, and can resume.
type worldSpout struct {
	meshSpout
	world *world
}

func (s *worldSpout) Open(_ context.Context, task *component.Task, out component.SpoutOutput) (_ component.SpoutTraits, err error) {
	s.out, s.next, s.step = out, task.Index, task.Count
	if task.Positions != nil && task.Positions[task.Index] != nil {
		s.next, err = strconv.Atoi(string(task.Positions[task.Index]))
	}
	return component.SpoutTraits{Resumable: true, Finite: true}, err
}

func (s *worldSpout) Next(request component.Request) (bool, error) {
	s.parts = &meshParts{count: int(s.world.offered.Load())}
	_, err := s.meshSpout.Next(request)
	return s.next >= s.world.total, err
}

func (s *worldSpout) Position() (component.Position, error) { return fmt.Append(nil, s.next), nil }
func (s *worldSpout) Committed(component.Position) error    { return nil }

// countBolt counts each number in its state, and passes it on.
type countBolt struct {
	meshBolt
	world  *world
	counts map[string]int
}

func (b *countBolt) Open(_ context.Context, _ *component.Task, out component.BoltOutput) (component.BoltTraits, error) {
	b.out = out
	return component.BoltTraits{State: true, Finish: true}, nil
}

func (b *countBolt) Finish(call component.CallID) error {
	b.world.mu.Lock()
	b.world.finishes++
	b.world.mu.Unlock()
	b.out.Done(call, nil)
	return nil
}

func (b *countBolt) SetState(entries component.Tuples) (err error) {
	for i := 0; i < entries.Len() && err == nil; i++ {
		values := entries.At(i).Values(nil)
		b.counts[string(values[0])], err = strconv.Atoi(string(values[1]))
	}
	return err
}

func (b *countBolt) ForgetState(keys component.Tuples) error {
	for i := range keys.Len() {
		delete(b.counts, string(keys.At(i).Values(nil)[0]))
	}
	return nil
}

func (b *countBolt) Process(call component.CallID, batch component.Batch) error {
	var changes component.Tuples
	for i, id := range batch.IDs() {
		key := batch.Tuples.At(i).Values(nil)[0]
		b.counts[string(key)]++
		changes.AppendValues(key, fmt.Append(nil, b.counts[string(key)]))
		b.out.Emit(component.Emission{Tuples: batch.Tuples.Slice(i, i+1)}, component.Anchoring{First: id, Counts: []int{1}})
		if n, _ := strconv.Atoi(string(key)); b.world.bad != nil && b.world.bad(n) {
			b.out.Fail(errors.New("a bad number"), id)
		}
	}
	if out, ok := b.out.(component.StateOutput); ok {
		out.SetState(changes)
	}
	b.out.Done(call, nil)
	return nil
}

// showBolt is a sink that takes part in exactly-once.
type showBolt struct {
	meshBolt
	world *world
}

func (b *showBolt) Process(call component.CallID, batch component.Batch) error {
	b.world.mu.Lock()
	b.show(batch)
	b.world.mu.Unlock()
	b.out.Done(call, nil)
	return nil
}

func (b *showBolt) Publish(_ context.Context, publication component.Publication) error {
	b.world.mu.Lock()
	defer b.world.mu.Unlock()
	if publication.Sequence > b.world.ledger[publication.Writer] {
		b.world.ledger[publication.Writer] = publication.Sequence
		b.show(publication.Batches...)
	}
	return nil
}

func (b *showBolt) show(batches ...component.Batch) {
	for _, batch := range batches {
		for i := range batch.Tuples.Len() {
			b.world.output[string(batch.Tuples.At(i))]++
		}
	}
}
