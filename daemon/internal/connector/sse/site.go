package sse

import (
	"bytes"
	"context"
	"crypto/rand"
	_ "embed" // for the plain page
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"rainband/multilang/component"
)

const (
	// stallTimeout drops a client that takes nothing for this long.
	stallTimeout = 30 * time.Second
	// keepAlive stops proxies from closing a quiet stream.
	keepAlive = 15 * time.Second
)

//go:embed page.html
var plainPage string

// site serves the page and the events.
type site struct {
	page    []byte
	events  *ring
	history int64
	out     component.Reporter
	// life starts every event id, so that an id from before a restart is not taken for one of now.
	life    string
	clients atomic.Int64
}

func (s *site) handler() http.Handler {
	s.life = rand.Text()[:8] + "-"
	routes := http.NewServeMux()
	routes.HandleFunc("GET /{$}", s.servePage)
	routes.HandleFunc("GET /events", s.serveEvents)
	return routes
}

func (s *site) servePage(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Referrer-Policy", "no-referrer") // the address may hold the token
	_, _ = w.Write(s.page)
}

func (s *site) serveEvents(w http.ResponseWriter, r *http.Request) {
	clients := s.clients.Add(1)
	defer func() { s.out.Gauge("clients", float64(s.clients.Add(-1))) }()
	s.out.Gauge("clients", float64(clients))
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("X-Accel-Buffering", "no")
	if r.Method != http.MethodHead {
		s.stream(r.Context(), w, s.firstFor(r))
	}
}

func (s *site) firstFor(r *http.Request) int64 {
	if number, isOurs := strings.CutPrefix(r.Header.Get("Last-Event-ID"), s.life); isOurs {
		if last, err := strconv.ParseUint(number, 10, 62); err == nil {
			return min(int64(last)+1, s.events.latest(0))
		}
	}
	return s.events.latest(s.history)
}

// stream sends events from next on. When ctx ends, it first sends what it has.
func (s *site) stream(ctx context.Context, w http.ResponseWriter, next int64) {
	control := http.NewResponseController(w)
	for text := []byte("retry: 1000\n\n"); ; {
		_ = control.SetWriteDeadline(time.Now().Add(stallTimeout))
		if _, err := w.Write(text); err != nil {
			return
		}
		stopping := ctx.Err() != nil
		events, grown := s.events.from(next)
		if grown == nil {
			text, next = s.appendEvents(text[:0], events, next), events.end
			continue
		}
		if text = text[:0]; control.Flush() != nil || stopping {
			return
		}
		select {
		case <-grown:
		case <-ctx.Done():
		case <-time.After(keepAlive):
			text = append(text, ":\n\n"...)
		}
	}
}

func (s *site) appendEvents(into []byte, events chunk, next int64) []byte {
	if missed := events.first - next; missed > 0 {
		s.out.Count("missed", float64(missed))
		into = fmt.Appendf(into, "event: missed\ndata: %d\n\n", missed)
	}
	number := events.first
	for line := range bytes.Lines(events.text) {
		if number >= next {
			into = strconv.AppendInt(append(append(into, "id: "...), s.life...), number, 10)
			into = append(append(append(into, "\ndata: "...), line...), '\n')
		}
		number++
	}
	return into
}
