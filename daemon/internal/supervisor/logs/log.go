package logs

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"rainband/daemon/internal/cluster"
)

// MaxMessageBytes is how much of one entry is kept.
const MaxMessageBytes = 64 << 10

// Printed is the level of what a `stdout` bolt prints. It is output, so no log level hides it.
const Printed = slog.LevelError + 100

// Place says where a worker logs.
type Place struct {
	// Dir is the topology's folder.
	Dir      string `json:"dir"`
	Host     string `json:"host"`
	Port     int    `json:"port"`
	MaxBytes int    `json:"max_bytes"`
}

// Log is the log of one port. It may be used from any goroutine.
type Log struct {
	place Place

	mu     sync.Mutex
	writer writer
}

// Open returns a log, whose files are opened on first use.
func Open(place Place) *Log {
	dir := filepath.Join(place.Dir, strconv.Itoa(place.Port))
	return &Log{place: place, writer: writer{dir: dir, segmentBytes: int64(place.MaxBytes / segmentsKept)}}
}

// Add writes an entry, filling in its time and place.
func (l *Log) Add(line cluster.LogLine) error {
	line.Host, line.Port, line.Message = l.place.Host, l.place.Port, Shorten(line.Message, MaxMessageBytes)
	l.mu.Lock()
	defer l.mu.Unlock()
	line.Time = time.Now().UTC() // under the lock, so that the file is in order
	text, err := json.Marshal(line)
	if err != nil {
		return err
	}
	return l.writer.write(append(text, '\n'))
}

// Close closes the log's file.
func (l *Log) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.writer.close()
}

// Logger returns a logger that writes here. The attributes "component" and "task" label its entries.
func (l *Log) Logger(level slog.Level) *slog.Logger { return slog.New(Handler(l.Add, level)) }

// Handler turns entries into lines for add, which fills in their time and place.
func Handler(add func(cluster.LogLine) error, level slog.Level) slog.Handler {
	return handler{add: add, level: level}
}

// Shorten cuts the middle out of a text that is longer than limit, since a cause is as often last as first.
func Shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	const roomForNote = 64
	kept := (limit - roomForNote) / 2
	return strings.ToValidUTF8(fmt.Sprintf("%s … (%d bytes left out) … %s", text[:kept], len(text)-2*kept, text[len(text)-kept:]), "")
}

type handler struct {
	add   func(cluster.LogLine) error
	level slog.Level
	// line holds the labels, and in its Message the other attributes so far.
	line  cluster.LogLine
	group string
}

func (h handler) Enabled(_ context.Context, level slog.Level) bool { return level >= h.level }

func (h handler) Handle(_ context.Context, record slog.Record) error {
	record.Attrs(func(attr slog.Attr) bool {
		h = h.with(attr)
		return true
	})
	h.line.Level, h.line.Message = record.Level.String(), record.Message+h.line.Message
	if record.Level == Printed {
		h.line.Level = "STDOUT"
	}
	return h.add(h.line)
}

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	for _, attr := range attrs {
		h = h.with(attr)
	}
	return h
}

func (h handler) WithGroup(name string) slog.Handler {
	h.group += name + "."
	return h
}

func (h handler) with(attr slog.Attr) handler {
	key, value := h.group+attr.Key, attr.Value.Resolve()
	switch {
	case key == "component":
		h.line.Component = value.String()
	case key == "task" && value.Kind() == slog.KindInt64:
		h.line.Task = int(value.Int64())
	default:
		h.line.Message += " " + key + "=" + value.String()
	}
	return h
}
