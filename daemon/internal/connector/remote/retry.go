// Package remote holds what the connectors to Kafka, Redis and databases have in common: waiting
// out an outage, turning records into tuples and back, and connecting safely.
package remote

import (
	"context"
	"errors"
	"fmt"
	"time"

	"rainband/multilang/component"
)

const (
	firstPause = 50 * time.Millisecond
	maxPause   = 2 * time.Second
	// ConnectTimeout bounds one attempt to reach a server.
	ConnectTimeout = 10 * time.Second
	// closeTimeout bounds what a sink still sends on closing.
	closeTimeout = 2 * time.Second
)

// LastingError marks a fault that waiting will not cure. Any other is taken for an outage.
type LastingError struct{ Err error }

func (e LastingError) Error() string { return e.Err.Error() }
func (e LastingError) Unwrap() error { return e.Err }

// Lasting formats a [LastingError].
func Lasting(format string, args ...any) error { return LastingError{fmt.Errorf(format, args...)} }

// Retry repeats an attempt until it succeeds, fails with a [LastingError], or ctx ends.
func Retry(ctx context.Context, out component.Reporter, attempt func() error) error {
	var since time.Time
	for pause := firstPause; ; pause = min(2*pause, maxPause) {
		err := attempt()
		if _, lasting := errors.AsType[LastingError](err); err == nil || lasting || ctx.Err() != nil {
			return err
		}
		if since.IsZero() {
			since = time.Now()
		}
		out.Error(component.OutageError{Err: err, Since: since})
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return err
		}
	}
}

// ReportOutage reports a fault that a spout is waiting out.
func ReportOutage(out component.Reporter, err error) {
	out.Error(component.OutageError{Err: err, Since: time.Now()})
}

// Every calls work at an interval, from a goroutine of its own. stop cancels it and waits for it.
func Every(ctx context.Context, interval time.Duration, work func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				work(ctx)
			case <-ctx.Done():
				return
			}
		}
	}()
	return func() { cancel(); <-done }
}
