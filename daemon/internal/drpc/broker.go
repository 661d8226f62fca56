// Package drpc lets a caller wait for a topology's answer. A [Broker] takes calls over HTTP, hands
// them to the `drpc` spouts that are connected to it, and gets results from `drpc` bolts. It keeps
// nothing on disk: a call that is cut short fails, and its caller may try again.
package drpc

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// CallError is a failed call, under one of Storm's error codes.
type CallError struct {
	Code    string `json:"error"`
	Message string `json:"errorMessage"`
	status  int
}

func (e *CallError) Error() string { return e.Code + ": " + e.Message }

func failed(format string, args ...any) *CallError {
	return &CallError{"FAILED_REQUEST", fmt.Sprintf(format, args...), http.StatusBadRequest}
}

// Limits bounds the calls of a broker.
type Limits struct {
	Timeout       time.Duration
	Calls         int
	ArgumentBytes int
}

// Broker matches calls with results. It is safe for concurrent use.
type Broker struct {
	limits   Limits
	stopping <-chan struct{}

	mu        sync.Mutex
	functions map[string]*function
	calls     map[string]*call
}

type function struct {
	name   string
	spouts int
	// waiting may still hold calls that have ended.
	waiting chan *call
}

type call struct {
	id, args string
	function *function
	taker    *session // nil while it waits
	outcome  chan outcome
}

type outcome struct {
	result string
	err    *CallError
}

// NewBroker returns a broker that fails every call once ctx has ended.
func NewBroker(ctx context.Context, limits Limits) *Broker {
	return &Broker{limits: limits, stopping: ctx.Done(), functions: map[string]*function{}, calls: map[string]*call{}}
}

// Call runs a function and waits for its result.
func (b *Broker) Call(ctx context.Context, name, args string) (string, *CallError) {
	c, err := b.start(name, args)
	if err != nil {
		return "", err
	}
	defer b.end(c.id, outcome{})
	timeout := time.NewTimer(b.limits.Timeout)
	defer timeout.Stop()
	select {
	case done := <-c.outcome:
		return done.result, done.err
	case <-timeout.C:
		message := fmt.Sprintf("no result came within %s (drpc.request.timeout.secs)", b.limits.Timeout)
		return "", &CallError{"SERVER_TIMEOUT", message, http.StatusGatewayTimeout}
	case <-ctx.Done():
	case <-b.stopping:
	}
	return "", &CallError{"SERVER_SHUTDOWN", "the DRPC daemon is stopping", http.StatusServiceUnavailable}
}

func (b *Broker) start(name, args string) (*call, *CallError) {
	b.mu.Lock()
	defer b.mu.Unlock()
	f := b.functions[name]
	if f == nil {
		served := cmp.Or(strings.Join(slices.Sorted(maps.Keys(b.functions)), ", "), "none")
		return nil, failed("no running topology serves the function %.100q; those that are served: %s", name, served)
	}
	if len(b.calls) >= b.limits.Calls {
		return nil, &CallError{"SERVER_BUSY", fmt.Sprintf("%d calls are under way (drpc.queue.size)", len(b.calls)), http.StatusServiceUnavailable}
	}
	if len(f.waiting) == cap(f.waiting) {
		b.dropEnded(f)
	}
	c := &call{id: rand.Text(), args: args, function: f, outcome: make(chan outcome, 1)}
	b.calls[c.id] = c
	f.waiting <- c
	return c, nil
}

// dropEnded makes room in a queue that no spout is reading. It needs b.mu.
func (b *Broker) dropEnded(f *function) {
	for range len(f.waiting) {
		select {
		case c := <-f.waiting:
			if b.calls[c.id] != nil {
				f.waiting <- c
			}
		default:
		}
	}
}

// end gives a call its outcome. The first one wins.
func (b *Broker) end(id string, done outcome) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if c := b.calls[id]; c != nil {
		delete(b.calls, id)
		c.outcome <- done
	}
}

// take reports whether a call is still wanted, and notes who has it.
func (b *Broker) take(c *call, taker *session) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	c.taker = taker
	return b.calls[c.id] != nil
}

func (b *Broker) join(name string) *function {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.functions[name] == nil {
		b.functions[name] = &function{name: name, waiting: make(chan *call, b.limits.Calls)}
	}
	b.functions[name].spouts++
	return b.functions[name]
}

// leave fails the calls that a spout took with it, and those that no spout is left for.
func (b *Broker) leave(f *function, s *session) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if f.spouts--; f.spouts == 0 {
		delete(b.functions, f.name)
	}
	for id, c := range b.calls {
		if c.taker == s || (c.function == f && f.spouts == 0) {
			delete(b.calls, id)
			c.outcome <- outcome{err: failed("the topology stopped, or lost a worker, during the call")}
		}
	}
}
