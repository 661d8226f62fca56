package console

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"

	"rainband/daemon/internal/terminal"
)

// Handler returns a handler that writes lines such as `12:00:01 split[3] warn: message`.
func (c *Console) Handler() slog.Handler { return handler{console: c} }

type handler struct {
	console *Console
	attrs   []slog.Attr
}

func (h handler) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelInfo }
func (h handler) WithGroup(string) slog.Handler                    { return h }

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return handler{h.console, slices.Concat(h.attrs, attrs)}
}

func (h handler) Handle(_ context.Context, record slog.Record) error {
	source, details := "rainband", ""
	describe := func(attr slog.Attr) bool {
		switch attr.Key {
		case "component":
			source = attr.Value.String()
		case "task":
			source += "[" + attr.Value.String() + "]"
		default:
			details += " " + attr.String()
		}
		return true
	}
	for _, attr := range h.attrs {
		describe(attr)
	}
	record.Attrs(describe)
	if record.Level > slog.LevelInfo {
		source += " " + strings.ToLower(record.Level.String())
	}
	line := terminal.Block(fmt.Sprintf("%s %s: %s%s", record.Time.Format("15:04:05"), source, strings.TrimSpace(record.Message), details))
	h.console.write(os.Stderr, strings.ReplaceAll(line, "\n", "\n    ")+"\n")
	return nil
}
