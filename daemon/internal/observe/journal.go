package observe

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/supervisor/logs"
)

const (
	// journalBytes bounds the lines that a journal keeps, each counted with lineOverhead.
	journalBytes = 8 << 20
	lineOverhead = 128
	followPause  = 200 * time.Millisecond
)

// Journal keeps the newest log lines of a run, which has no log files.
type Journal struct {
	mu    sync.Mutex
	lines []cluster.LogLine
	bytes int
	// dropped counts the lines that came before those kept.
	dropped int
}

// Tee returns a handler that also writes to the journal.
func (j *Journal) Tee(handler slog.Handler) slog.Handler {
	return tee{handler, logs.Handler(j.add, slog.LevelDebug)}
}

func (j *Journal) add(line cluster.LogLine) error {
	line.Host, line.Message = localHost, logs.Shorten(line.Message, logs.MaxMessageBytes)
	j.mu.Lock()
	defer j.mu.Unlock()
	line.Time = time.Now().UTC()
	j.lines = append(j.lines, line)
	for j.bytes += len(line.Message) + lineOverhead; j.bytes > journalBytes; j.dropped++ {
		j.bytes -= len(j.lines[0].Message) + lineOverhead
		j.lines = j.lines[1:]
	}
	return nil
}

// after returns the lines that match from a position on, and the position past them.
func (j *Journal) after(position int, query cluster.LogQuery) (lines []cluster.LogLine, next int) {
	j.mu.Lock()
	lines, next = slices.Clone(j.lines[max(position-j.dropped, 0):]), j.dropped+len(j.lines)
	j.mu.Unlock()
	return slices.DeleteFunc(lines, func(line cluster.LogLine) bool {
		return !line.Time.After(query.Since) || query.Component != "" && line.Component != query.Component
	}), next
}

func (j *Journal) read(ctx context.Context, query cluster.LogQuery, show func(cluster.LogLine) error) error {
	lines, position := j.after(0, query)
	if query.Tail >= 0 {
		lines = lines[max(len(lines)-query.Tail, 0):]
	}
	for {
		for _, line := range lines {
			if err := show(line); err != nil {
				return err
			}
		}
		if !query.Follow {
			return nil
		}
		select {
		case <-time.After(followPause):
			lines, position = j.after(position, query)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// tee leaves the choice of levels to its first handler, or to whatever wraps it.
type tee struct {
	slog.Handler
	second slog.Handler
}

func (t tee) Handle(ctx context.Context, record slog.Record) error {
	return errors.Join(t.Handler.Handle(ctx, record), t.second.Handle(ctx, record))
}

func (t tee) WithAttrs(attrs []slog.Attr) slog.Handler {
	return tee{t.Handler.WithAttrs(attrs), t.second.WithAttrs(attrs)}
}

func (t tee) WithGroup(name string) slog.Handler {
	return tee{t.Handler.WithGroup(name), t.second.WithGroup(name)}
}
