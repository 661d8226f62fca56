package worker

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	keptErrors     = 10
	maxErrorLength = 16 << 10
	maxMetrics     = 1000
	// At most errorsPerPeriod errors of a task are logged in each errorPeriod; all are counted.
	errorsPerPeriod = 5
	errorPeriod     = 10 * time.Second
)

// record is a task's counters, metrics and errors.
type record struct {
	emitted, acked, failed, replayed, deadLettered, restarts, late atomic.Uint64
	// checkpointed is when the task's last save was committed, in Unix nanoseconds.
	read, total, stateBytes, checkpointed atomic.Int64

	recordMu    sync.Mutex
	metrics     map[string]float64
	errors      []TaskError
	errorCount  uint64
	periodStart time.Time
	logged      int // in this period

	tooManyMetrics bool
}

// report counts, keeps and logs an error. A repeat of the last one is only counted.
func (t *profile) report(err error) {
	message := fmt.Sprintf("%.*s", maxErrorLength, err.Error())
	now := time.Now()
	t.recordMu.Lock()
	defer t.recordMu.Unlock()
	t.errorCount++
	if now.Sub(t.periodStart) > errorPeriod {
		t.periodStart, t.logged = now, 0
	}
	if last := len(t.errors) - 1; last >= 0 && t.errors[last].Message == message && t.logged > 0 {
		t.errors[last].Time = now
		return
	}
	t.errors = append(t.errors[max(len(t.errors)+1-keptErrors, 0):], TaskError{now, message})
	switch t.logged++; {
	case t.logged <= errorsPerPeriod:
		t.log.Error(message)
	case t.logged == errorsPerPeriod+1:
		t.log.Warn("more errors follow; for now they are counted and not logged")
	}
}

// Count and Gauge implement [component.Reporter].
func (t *profile) Count(name string, delta float64) {
	t.setMetric(name, func(old float64) float64 { return old + delta })
}

func (t *profile) Gauge(name string, value float64) {
	t.setMetric(name, func(float64) float64 { return value })
}

func (t *profile) setMetric(name string, change func(float64) float64) {
	t.recordMu.Lock()
	defer t.recordMu.Unlock()
	if t.metrics == nil {
		t.metrics = map[string]float64{}
	}
	old, known := t.metrics[name]
	if !known && len(t.metrics) >= maxMetrics {
		if !t.tooManyMetrics {
			t.log.Warn(fmt.Sprintf("ignoring the metric %.80q and any other new one: a task may have %d; keep data out of their names", name, maxMetrics))
		}
		t.tooManyMetrics = true
	} else if value := change(old); !math.IsNaN(value) && !math.IsInf(value, 0) {
		t.metrics[name] = value
	}
}

// snapshot returns the task's status, and whether it is idle.
func (t *task) snapshot() (status TaskStatus, idle bool) {
	status = TaskStatus{
		Task: t.id, Component: t.spec.ID, Running: t.running.Load(),
		Emitted: t.emitted.Load(), Acked: t.acked.Load(), Failed: t.failed.Load(), Replayed: t.replayed.Load(),
		DeadLettered: t.deadLettered.Load(), Restarts: t.restarts.Load(), Read: t.read.Load(), Total: t.total.Load(),
	}
	status.Late, status.StateBytes = t.late.Load(), t.stateBytes.Load()
	if saved := t.checkpointed.Load(); saved != 0 {
		status.Checkpointed = time.Unix(0, saved)
	}
	t.recordMu.Lock()
	status.Metrics, status.ErrorCount, status.Errors = maps.Clone(t.metrics), t.errorCount, slices.Clone(t.errors)
	t.recordMu.Unlock()

	t.mu.Lock()
	defer t.mu.Unlock()
	status.Pending, idle = t.origin.pending()
	if t.inbox != nil {
		status.Queued = t.inbox.queued()
	}
	if t.life != nil {
		tuples, busy := t.life.inHand()
		status.Pending += tuples
		status.KeepsTotals = t.life.keepsTotals()
		idle = idle && !busy
	}
	return status, idle && status.Queued == 0 && t.flushed() && !t.saving()
}
