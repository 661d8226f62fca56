package worker_test

import (
	"context"
	"fmt"
	"sync"

	"rainband/multilang/component"
)

// meshParts makes the components of a mesh, and keeps what they have seen.
type meshParts struct {
	// count is how many numbers the spout's tasks emit between them.
	count int
	// onBatch, if set, is called with each batch that reaches the sink.
	onBatch func()

	mu sync.Mutex
	// seen and acked count each tuple by its text, and early lists those that were acked unseen.
	seen, acked map[string]int
	early       []string
	// atFinish is the number of different tuples that had been seen when each sink finished.
	atFinish []int
}

func newMeshParts(count int) *meshParts {
	return &meshParts{count: count, seen: map[string]int{}, acked: map[string]int{}}
}

func (p *meshParts) builtins() []component.Builtin {
	outputs := func(component.Options) map[string][]string { return map[string][]string{"default": {"n"}} }
	all := []component.Builtin{{Name: "numbers", Outputs: outputs, NewSpout: func(component.Options) component.Spout { return &meshSpout{parts: p} }}}
	for _, name := range []string{"pass", "join", "sink"} {
		all = append(all, component.Builtin{Name: name, Outputs: outputs, NewBolt: func(component.Options) component.Bolt { return &meshBolt{parts: p, kind: name} }})
	}
	return all
}

// meshSpout emits its share of the numbers, each with its own text as its id.
type meshSpout struct {
	parts      *meshParts
	out        component.SpoutOutput
	next, step int
}

func (s *meshSpout) Open(_ context.Context, task *component.Task, out component.SpoutOutput) (component.SpoutTraits, error) {
	s.out, s.next, s.step = out, task.Index, task.Count
	return component.SpoutTraits{Acks: true, Finite: true}, nil
}

func (s *meshSpout) SetActive(bool) error { return nil }
func (s *meshSpout) Close() error         { return nil }

func (s *meshSpout) Next(request component.Request) (bool, error) {
	s.parts.mu.Lock()
	for _, id := range request.Acks {
		if s.parts.acked[string(id)]++; s.parts.seen[string(id)] == 0 {
			s.parts.early = append(s.parts.early, string(id))
		}
	}
	s.parts.mu.Unlock()
	var emission component.Emission
	var ids []component.RecordID
	for ; s.next < s.parts.count && len(ids) < request.Max; s.next += s.step {
		ids = append(ids, fmt.Appendf(nil, "[%d]", s.next))
		if err := emission.Tuples.Append(ids[len(ids)-1]); err != nil {
			return false, err
		}
	}
	s.out.Emit(emission, ids)
	return s.next >= s.parts.count, nil
}

// meshBolt passes tuples on, anchored each to its own input or all to the whole batch, or else notes them.
type meshBolt struct {
	parts *meshParts
	kind  string
	out   component.BoltOutput
}

func (b *meshBolt) Open(_ context.Context, _ *component.Task, out component.BoltOutput) (component.BoltTraits, error) {
	b.out = out
	return component.BoltTraits{Finish: b.kind == "sink"}, nil
}

func (b *meshBolt) Process(call component.CallID, batch component.Batch) error {
	defer b.out.Done(call, nil)
	switch b.kind {
	case "pass":
		for i := range batch.Tuples.Len() {
			b.out.Emit(component.Emission{Tuples: batch.Tuples.Slice(i, i+1)}, component.Anchoring{First: batch.First + component.TupleID(i), Counts: []int{1}})
		}
	case "join":
		b.out.Emit(component.Emission{Tuples: batch.Tuples}, component.Anchoring{All: batch.IDs()})
	default:
		b.parts.mu.Lock()
		defer b.parts.mu.Unlock()
		for i := range batch.Tuples.Len() {
			b.parts.seen[string(batch.Tuples.At(i))]++
		}
		if b.parts.onBatch != nil {
			b.parts.onBatch()
		}
	}
	return nil
}

func (b *meshBolt) Finish(call component.CallID) error {
	b.parts.mu.Lock()
	defer b.parts.mu.Unlock()
	b.parts.atFinish = append(b.parts.atFinish, len(b.parts.seen))
	b.out.Done(call, nil)
	return nil
}

func (b *meshBolt) Tick(call component.CallID) error { b.out.Done(call, nil); return nil }
func (b *meshBolt) Close() error                     { return nil }
