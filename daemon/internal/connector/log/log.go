// Package log is the built-in `log`: a bolt that writes each tuple to the worker's log.
package log

import (
	"bytes"
	"context"
	"log/slog"

	"rainband/daemon/internal/connector"
	"rainband/multilang/component"
	"rainband/shell-adapters/lines"
)

var levels = map[string]slog.Level{
	"debug": slog.LevelDebug, "info": slog.LevelInfo, "warn": slog.LevelWarn, "error": slog.LevelError,
}

// Builtins declares the bolt.
func Builtins() []component.Builtin {
	return []component.Builtin{{
		Name: "log",
		Help: "Logs each tuple as a JSON object, with the component and stream that it came from.",
		Options: []component.Option{{
			Name: "level", Type: component.Text, Default: "info", OneOf: []string{"debug", "info", "warn", "error"},
			Help: "The level to log at.",
		}},
		Outputs: connector.NoOutputs,
		NewBolt: func(with component.Options) component.Bolt { return &bolt{level: levels[with.Text("level")]} },
	}}
}

type bolt struct {
	connector.Sink
	ctx   context.Context
	level slog.Level
}

func (b *bolt) Open(ctx context.Context, task *component.Task, out component.BoltOutput) (component.BoltTraits, error) {
	b.ctx, b.Task, b.Out = ctx, task, out
	return component.BoltTraits{}, nil
}

func (b *bolt) Process(call component.CallID, batch component.Batch) error {
	if b.Task.Log.Enabled(b.ctx, b.level) {
		for line := range bytes.Lines(lines.AppendBatch(nil, b.Task, batch)) {
			b.Task.Log.Log(b.ctx, b.level, string(line[:len(line)-1]), "from", batch.Component, "stream", batch.Stream)
		}
	}
	return b.Done(call)
}

func (b *bolt) Close() error { return nil }
