package meter

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

// LogLevel is the least level that is logged for a component, or with none for the whole topology.
type LogLevel struct {
	Component string     `json:"component,omitempty"`
	Level     slog.Level `json:"level"`
	// Until is when it lapses; zero is never. One that has lapsed removes any other for its component.
	Until time.Time `json:"until,omitzero"`
}

// RootLogger is Storm's name for the logger of a whole topology.
const RootLogger = "ROOT"

// ParseLogLevel reads a level in Storm's terms, where a logger is a component or [RootLogger]. An empty
// level removes the logger's. timeout is seconds or a duration; empty or zero is none.
func ParseLogLevel(logger, level, timeout string) (parsed LogLevel, err error) {
	if logger != RootLogger {
		parsed.Component = logger
	}
	if level == "" {
		parsed.Until = time.Unix(1, 0)
		return parsed, nil
	}
	var known bool
	if parsed.Level, known = map[string]slog.Level{
		"all": slog.LevelDebug, "trace": slog.LevelDebug, "debug": slog.LevelDebug, "info": slog.LevelInfo,
		"warn": slog.LevelWarn, "warning": slog.LevelWarn, "error": slog.LevelError, "fatal": slog.LevelError,
	}[strings.ToLower(level)]; !known {
		return parsed, fmt.Errorf("%.40q is not a log level; use debug, info, warn or error", level)
	}
	if strings.Trim(timeout, "0123456789") == "" {
		timeout = "0" + timeout + "s"
	}
	lasts, err := time.ParseDuration(timeout)
	if err != nil || lasts < 0 {
		return parsed, fmt.Errorf("%.40q is not a number of seconds, or a duration such as 10m", timeout)
	}
	if lasts > 0 {
		parsed.Until = time.Now().Add(lasts)
	}
	return parsed, nil
}

// Logger returns the name that [ParseLogLevel] takes.
func (l LogLevel) Logger() string { return cmp.Or(l.Component, RootLogger) }

func (l LogLevel) lapsed() bool { return !l.Until.IsZero() && time.Now().After(l.Until) }

// InForce returns the levels that have not lapsed.
func InForce(levels []LogLevel) []LogLevel {
	return slices.DeleteFunc(append([]LogLevel{}, levels...), LogLevel.lapsed)
}

// WithLevel returns levels with one set or removed.
func WithLevel(levels []LogLevel, level LogLevel) []LogLevel {
	others := slices.DeleteFunc(slices.Clone(levels), func(old LogLevel) bool { return old.Component == level.Component })
	return InForce(append(others, level))
}

// Levels decides what a running worker or daemon logs.
type Levels struct{ set atomic.Pointer[[]LogLevel] }

// Set replaces all the levels.
func (l *Levels) Set(levels []LogLevel) { l.set.Store(&levels) }

// Root returns the level in force where no component has its own.
func (l *Levels) Root() LogLevel {
	level, _ := l.find("")
	return level
}

func (l *Levels) find(component string) (LogLevel, bool) {
	if set := l.set.Load(); set != nil {
		for _, name := range [...]string{component, ""} {
			if at := slices.IndexFunc(*set, func(l LogLevel) bool { return l.Component == name && !l.lapsed() }); at >= 0 {
				return (*set)[at], true
			}
		}
	}
	return LogLevel{Level: slog.LevelInfo}, false
}

// Logger returns a logger that obeys the levels, and log's own where none applies.
func (l *Levels) Logger(log *slog.Logger) *slog.Logger {
	return slog.New(levelled{Handler: log.Handler(), levels: l})
}

type levelled struct {
	slog.Handler
	levels    *Levels
	component string
}

func (h levelled) Enabled(ctx context.Context, level slog.Level) bool {
	if least, isSet := h.levels.find(h.component); isSet {
		return level >= least.Level
	}
	return h.Handler.Enabled(ctx, level)
}

func (h levelled) WithAttrs(attrs []slog.Attr) slog.Handler {
	for _, attr := range attrs {
		if attr.Key == "component" {
			h.component = attr.Value.String()
		}
	}
	h.Handler = h.Handler.WithAttrs(attrs)
	return h
}

func (h levelled) WithGroup(name string) slog.Handler {
	h.Handler = h.Handler.WithGroup(name)
	return h
}
