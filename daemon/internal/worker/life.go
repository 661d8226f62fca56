package worker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"rainband/daemon/internal/config"
	"rainband/multilang/component"
	"rainband/multilang/process"
)

const (
	firstRestartPause = 10 * time.Millisecond
	// A crash is retried sooner than a failed start, since finding a poison record takes several.
	maxCrashPause = 500 * time.Millisecond
	maxStartPause = 10 * time.Second
	// A life that lasts steadyLife resets the count of crashes. Under GiveUp, a spout may have maxCrashes,
	// and so may `finish`: neither has a record to blame.
	steadyLife = 30 * time.Second
	maxCrashes = 3
)

// life is one run of a task's component, from Open to Close.
type life struct {
	*task
	ctx    context.Context
	cancel context.CancelCauseFunc
	// started, worked and finishing tell the restart policy how far it got.
	started, worked, finishing bool
	// misdeclared is what is wrong with the configuration that the component's code declares.
	misdeclared error
	// limited says that its children's memory is being watched.
	limited bool
}

// Crash and Error implement [component.Reporter].
func (l *life) Crash(err error) { l.cancel(err) }
func (l *life) Error(err error) { l.report(err) }

// open runs a component's Open under the start timeout, and applies the configuration that it declares.
func (l *life) open(open func() (declared config.Values, err error)) error {
	timeout := l.settings.Load().startTimeout
	timer := time.AfterFunc(timeout, func() {
		l.cancel(fmt.Errorf("it did not start within %s; raise `start_timeout` on the component if it needs longer", timeout))
	})
	release := context.AfterFunc(l.flow.running, func() { l.cancel(context.Canceled) })
	l.limitMemory()
	declared, err := open()
	timer.Stop()
	release()
	if cause := context.Cause(l.ctx); err != nil && cause != nil {
		return fmt.Errorf("%w: %w", cause, err)
	}
	if err == nil {
		l.declare(declared)
		l.limitMemory()
		l.misdeclared = config.Check(declared)
	}
	return err
}

// serve marks the life as running until drive returns, then closes the component.
func (l *life) serve(view lifeView, drive, closeComponent func() error) error {
	l.mu.Lock()
	l.life = view
	l.mu.Unlock()
	// A component that is stuck in a call cannot be asked to close.
	release := context.AfterFunc(l.flow.running, func() {
		time.AfterFunc(3*l.info.StopGrace+time.Second, func() { l.cancel(context.Canceled) })
	})
	defer release()
	var err error
	if l.misdeclared != nil {
		err = unfit("its code declares a bad setting: " + l.misdeclared.Error())
	} else {
		err = drive()
	}
	l.running.Store(false)
	if err != nil {
		l.cancel(err)
	}
	crash := context.Cause(l.ctx)
	closeErr := closeComponent()
	if crash == nil && closeErr != nil && l.flow.forced.Err() == nil {
		return component.FatalError{Err: closeErr}
	}
	return crash
}

func (l *life) markStarted() {
	l.started = true
	l.running.Store(true)
	if !l.opened.Swap(true) {
		l.flow.changed.raise()
	}
}

// alive reports whether the life should go on.
func (l *life) alive() bool { return l.ctx.Err() == nil && l.flow.running.Err() == nil }

// sleep waits for a wake-up, for the life's end or, if the timer is not nil, for that.
func (l *life) sleep(timer <-chan time.Time) {
	select {
	case <-l.wake:
	case <-timer:
	case <-l.ctx.Done():
	case <-l.flow.running.Done():
	}
}

func (l *life) timedOut(limit time.Duration, setting string) error {
	return fmt.Errorf("it made no progress for %s; if it needs longer, raise `timeout` on the component, or %s", limit, setting)
}

func isFatal(err error) bool {
	_, fatal := errors.AsType[component.FatalError](err)
	return fatal
}

// supervise runs one life after another until the flow ends. It returns only fatal errors.
func (t *task) supervise(live func(*life) error) error {
	f := t.flow
	var downSince time.Time
	if t.opened.Load() {
		downSince = time.Now()
	}
	for {
		l := &life{task: t}
		l.ctx, l.cancel = context.WithCancelCause(process.Watched(f.forced, &t.children))
		began := time.Now()
		err := live(l)
		l.cancel(nil)
		t.childLog.Flush()
		if isFatal(err) {
			return err
		}
		if f.running.Err() != nil {
			return nil
		}
		if l.started {
			downSince = time.Now()
		} else {
			err = fmt.Errorf("did not start: %w", err)
		}
		t.mu.Lock()
		if l.worked || time.Since(began) > steadyLife {
			t.failures = 0
		}
		t.mu.Unlock()
		t.failures++
		hopeless := (!l.started && time.Since(downSince) > f.patience) || ((t.isSpout() || l.finishing) && t.failures >= maxCrashes)
		if hopeless && f.options.GiveUp {
			return err
		}
		if t.report(err); !l.pause() {
			return nil
		}
		if t.restarts.Add(1); l.started && t.isSpout() && f.exactlyOnce {
			f.rollBack("spout " + t.spec.ID + " ended")
			return nil
		}
	}
}

// pause waits before the next life, and reports false if the flow ended first.
func (l *life) pause() bool {
	longest := maxStartPause
	if l.started && !l.isSpout() {
		longest = maxCrashPause
	}
	select {
	case <-time.After(backoff(firstRestartPause, longest, l.failures)):
		return true
	case <-l.flow.running.Done():
		return false
	}
}
