package file

import (
	"context"
	"fmt"

	"rainband/multilang/component"
	"rainband/shell-adapters/lines"
)

// turnBytes is how much one turn reads for each task.
const turnBytes = 256 << 10

// turn gathers what a spout reads from disk during one call of Next.
type turn struct {
	ctx  context.Context // of the spout's life
	task *component.Task
	out  component.SpoutOutput
	with component.Options

	tuples component.Tuples
	ids    lines.IDs
	// room is how many more records are wanted, and budget how many more bytes may be read.
	room, budget int
}

func newTurn(ctx context.Context, task *component.Task, out component.SpoutOutput, with component.Options) *turn {
	return &turn{ctx: ctx, task: task, out: out, with: with}
}

func (t *turn) begin(request component.Request) {
	t.tuples.Reset()
	t.ids.Reset()
	t.room, t.budget = request.Max, turnBytes*t.task.Count
}

func (t *turn) full() bool { return t.room <= 0 || t.budget <= 0 || t.tuples.Size() >= turnBytes }

func (t *turn) add(path string, record lines.Line, source *records) {
	before := t.tuples.Len()
	if record.Flaw == nil {
		record.Flaw = source.decode(&t.tuples, record.Text)
	}
	if record.Flaw != nil {
		t.out.Reject(fmt.Errorf("%s:%d: %w", path, record.Number, record.Flaw), record.Text)
	} else if t.tuples.Len() > before {
		t.ids.Add(record.Number)
		t.room--
	}
}

func (t *turn) end() {
	if t.tuples.Len() > 0 {
		t.out.Emit(component.Emission{Tuples: t.tuples}, t.ids.List)
	}
}

// pulse tells the worker that a long turn is alive.
func (t *turn) pulse() { t.out.Emit(component.Emission{}, nil) }

// SetActive does nothing: files are read only during turns.
func (*turn) SetActive(bool) error { return nil }

// Committed does nothing: files are never removed.
func (*turn) Committed(component.Position) error { return nil }
