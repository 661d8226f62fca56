// Package lograte keeps a source that others control, such as a child or a port, from flooding the log.
package lograte

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"
)

const (
	// burst is how much of its rate a quiet source saves up.
	burst = 10 * time.Second
	// lineBytes is what a line costs besides its text.
	lineBytes = 64
	// maxTextBytes is how much of one entry is logged.
	maxTextBytes = 64 << 10
	// summaryDelay is the time from the first line that is left out to the entry that counts them.
	summaryDelay = time.Second
)

// Limiter is the allowance of one source.
type Limiter struct {
	log  *slog.Logger
	what string

	mu        sync.Mutex
	perSecond float64
	// clear is when all that has been logged will have been paid for.
	clear   time.Time
	leftOut int
}

// New allows bytesPerSecond, or anything if that is 0. what names the limit, for the entry that counts lost lines.
func New(log *slog.Logger, bytesPerSecond int, what string) *Limiter {
	return &Limiter{log: log, what: what, perSecond: float64(bytesPerSecond)}
}

// SetRate changes the allowance.
func (l *Limiter) SetRate(bytesPerSecond int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.perSecond = float64(bytesPerSecond)
}

// Logger returns a logger that leaves out what is over the allowance, and never makes its caller wait for it.
func (l *Limiter) Logger() *slog.Logger { return slog.New(handler{l.log.Handler(), l}) }

func (l *Limiter) allow(bytes int) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.perSecond == 0 {
		return true
	}
	now := time.Now()
	owed := max(l.clear.Sub(now), 0)
	if owed < burst {
		l.clear = now.Add(owed + time.Duration(float64(bytes)/l.perSecond*float64(time.Second)))
		return true
	}
	if l.leftOut++; l.leftOut == 1 {
		time.AfterFunc(summaryDelay, l.Flush)
	}
	return false
}

// Flush logs how many lines were left out since it last did so, if any were.
func (l *Limiter) Flush() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.leftOut > 0 {
		l.log.Warn(fmt.Sprintf("%d lines of log were left out, being over %.0f bytes a second (%s)", l.leftOut, l.perSecond, l.what))
		l.leftOut = 0
	}
}

type handler struct {
	slog.Handler
	limiter *Limiter
}

func (h handler) Handle(ctx context.Context, record slog.Record) error {
	if !h.limiter.allow(min(len(record.Message), maxTextBytes) + lineBytes) {
		return nil
	}
	if over := len(record.Message) - maxTextBytes; over > 0 {
		record.Message = fmt.Sprintf("%s (%d more bytes were left out)", record.Message[:maxTextBytes], over)
	}
	return h.Handler.Handle(ctx, record)
}

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return handler{h.Handler.WithAttrs(attrs), h.limiter}
}

func (h handler) WithGroup(name string) slog.Handler {
	return handler{h.Handler.WithGroup(name), h.limiter}
}
