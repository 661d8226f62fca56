package cli

import (
	"context"
	"log/slog"
	"time"

	"rainband/daemon/internal/worker"
)

const (
	statusInterval = 100 * time.Millisecond
	// endingInterval is the pace of the checks that confirm a drain.
	endingInterval = 2 * time.Millisecond
)

// runLimits say how a run ends.
type runLimits struct {
	// untilIdle and runFor end the input of spouts that never end. Zero is no limit.
	untilIdle, runFor time.Duration
	// resumable makes an interrupt a pause, and not the end of input.
	resumable bool
	// beforeInput runs once every task is ready.
	beforeInput func()
}

// supervise does for one worker what Nimbus does for many: it starts the spouts once every task is
// ready, and stops the worker once it has drained.
func supervise(stop, force context.Context, w *worker.Worker, limits runLimits, view *progress, log *slog.Logger) error {
	ended := make(chan error, 1)
	go func() { ended <- w.Run(force) }()
	var started, lastInput time.Time
	var before worker.Status
	var inputs uint64
	interrupted := stop.Done()
	for pause := statusInterval; ; {
		select {
		case err := <-ended:
			return err
		case <-interrupted:
			interrupted = nil
			switch {
			case started.IsZero():
				w.Stop()
			case limits.resumable:
				w.Drain()
			default:
				w.EndInput()
			}
			log.Info("draining; interrupt again to stop at once")
		case <-w.Changed():
		case <-time.After(pause):
		}
		status, now := w.Status(), time.Now()
		totals := view.add(status)
		view.show(totals)
		if status.Ready && started.IsZero() {
			limits.beforeInput()
			started, lastInput = time.Now(), time.Now()
			w.SetActive(true)
		}
		if totals.spouts.emitted != inputs || totals.spoutsHeldBack() {
			inputs, lastInput = totals.spouts.emitted, now
		}
		if !started.IsZero() && (passed(limits.runFor, started) || passed(limits.untilIdle, lastInput)) {
			w.EndInput()
		}
		if status.Ended && status.Idle && before.Ended && before.Idle && status.Activity == before.Activity {
			w.Stop()
		}
		if before, pause = status, statusInterval; status.Ended {
			pause = endingInterval
		}
	}
}

func passed(limit time.Duration, since time.Time) bool {
	return limit > 0 && time.Since(since) >= limit
}
