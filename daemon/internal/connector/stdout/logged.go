package stdout

import (
	"context"
	"log/slog"
	"strings"

	"rainband/daemon/internal/connector"
	"rainband/multilang/component"
	"rainband/shell-adapters/lines"
)

// Logged returns the bolt for a worker that has no stdout. Its lines go to its task's log, at a level.
func Logged(level slog.Level) component.Bolt { return &logged{level: level} }

type logged struct {
	connector.Sink
	ctx   context.Context
	level slog.Level
}

func (b *logged) Open(ctx context.Context, task *component.Task, out component.BoltOutput) (component.BoltTraits, error) {
	b.ctx, b.Task, b.Out = ctx, task, out
	return component.BoltTraits{}, nil
}

func (b *logged) Process(call component.CallID, batch component.Batch) error {
	for line := range strings.Lines(string(lines.AppendBatch(nil, b.Task, batch))) {
		b.Task.Log.Log(b.ctx, b.level, strings.TrimSuffix(line, "\n"))
	}
	return b.Done(call)
}

func (*logged) Close() error { return nil }
