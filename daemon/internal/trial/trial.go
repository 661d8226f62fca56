// Package trial runs one task of one component by itself, for `rainband test`.
package trial

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"rainband/multilang/component"
	"rainband/multilang/sdk/transcript"
)

// Input is the kind of the event that shows a tuple being handed to a bolt.
const Input transcript.Kind = "input"

// Setup is what the trials of spouts and bolts share.
type Setup struct {
	Task *component.Task
	// Record receives the events, one at a time.
	Record func(transcript.Event)
	// StartTimeout limits opening. Timeout limits how long a call may go on with nothing happening.
	StartTimeout, Timeout time.Duration
	// Linger is how long to wait for a spout that has nothing, or for a bolt to settle what it holds.
	Linger time.Duration
}

// life is one life of the task. Its context ends, with the cause, when it is cut short.
type life struct {
	Setup
	ctx    context.Context
	cancel context.CancelCauseFunc
	ledger *transcript.Ledger
	// changed has a value if there has been an event since it was last emptied.
	changed chan struct{}
	opened  bool

	mutex    sync.Mutex
	watchdog *time.Timer
	allowed  time.Duration
}

func newLife(ctx context.Context, setup Setup) *life {
	l := &life{Setup: setup, changed: make(chan struct{}, 1)}
	l.ctx, l.cancel = context.WithCancelCause(ctx)
	l.ledger = &transcript.Ledger{Outputs: setup.Task.Outputs, Receivers: l.receivers, Record: l.record}
	return l
}

func (l *life) record(event transcript.Event) {
	if event.Kind == transcript.Crash {
		l.cancel(errors.New(event.Text))
		return
	}
	l.Record(event)
	l.mutex.Lock()
	if l.watchdog != nil && event.Kind != transcript.Error {
		l.watchdog.Reset(max(l.allowed, extension(event)))
	}
	l.mutex.Unlock()
	select {
	case l.changed <- struct{}{}:
	default:
	}
}

func extension(event transcript.Event) time.Duration {
	if event.Kind != transcript.Extend {
		return 0
	}
	return time.Duration(event.Number * float64(time.Second))
}

// receivers stands in for the groupings: it names the first task of each bolt that reads a stream.
func (l *life) receivers(stream string) []int {
	var tasks []int
	for _, edge := range l.Task.Subscribers {
		if edge.Stream == stream {
			tasks = append(tasks, firstTask(l.Task, edge.To))
		}
	}
	return tasks
}

func firstTask(task *component.Task, of string) int {
	first := 0
	for id, owner := range task.Components {
		if owner == of && (first == 0 || id < first) {
			first = id
		}
	}
	return first
}

// timed does work, and cuts the life short if nothing happens for as long as is allowed.
func (l *life) timed(allowed time.Duration, setting string, work func() error) error {
	l.mutex.Lock()
	l.allowed = allowed
	l.watchdog = time.AfterFunc(allowed, func() { l.cancel(fmt.Errorf("no answer in %v (its %s)", allowed, setting)) })
	l.mutex.Unlock()
	err := work()
	l.mutex.Lock()
	l.watchdog.Stop()
	l.watchdog = nil
	l.mutex.Unlock()
	if l.ctx.Err() != nil {
		return context.Cause(l.ctx)
	}
	return err
}

func (l *life) start(open func() error) error {
	return l.timed(l.StartTimeout, "start_timeout", func() error {
		err := open()
		l.opened = err == nil
		return err
	})
}

func (l *life) call(work func() error) error { return l.timed(l.Timeout, "timeout", work) }

// end closes the component if it opened, and returns the first error of its life.
func (l *life) end(err error, closeComponent func() error) error {
	defer l.cancel(nil)
	if err != nil {
		l.cancel(err)
		if l.opened {
			_ = closeComponent() // whatever it says follows from err
		}
		return err
	}
	return l.call(closeComponent)
}

// await reports whether a condition came true, at some event, before the life or the deadline ended.
func (l *life) await(condition func() bool, deadline <-chan time.Time) bool {
	for !condition() {
		select {
		case <-l.changed:
		case <-deadline:
			return false
		case <-l.ctx.Done():
			return false
		}
	}
	return true
}
