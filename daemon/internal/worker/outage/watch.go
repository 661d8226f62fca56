package outage

import (
	"math"
	"time"
)

// maxSpells is how many separate spells of failures may put off one commit. Without a limit, input that
// has a bad record just before each barrier would never be committed.
const maxSpells = 3

// State is what a task's latest outcomes say about it.
type State uint8

// The states of a [Watch].
const (
	// Working means that only suspects have failed since the last success.
	Working State = iota
	// Doubting means that other records have too, which may be the start of an outage.
	Doubting
	// Out means that many different records have failed in a row.
	Out
)

// Past is what had happened to a record before an attempt.
type Past uint8

// The pasts of a record.
const (
	// Fresh is a record that has never been blamed for a failure.
	Fresh Past = iota
	// Narrowed is one that has failed among others. Narrowing gathers bad records together, so
	// such a record may lengthen a streak but cannot start one.
	Narrowed
	// Suspect is one that has failed alone, so that another failure says nothing about the task.
	Suspect
)

// Report is a task's account of itself when a tuple fails.
type Report struct {
	State State
	// Recoveries changes whenever a success follows a failure.
	Recoveries int
	// SinceSuccess is at least the time from the task's last success to the start of the failed attempt.
	SinceSuccess time.Duration
	// UntilQuiet is how much longer a new record is to be waited for.
	UntilQuiet time.Duration
}

// Watch follows the outcomes of one bolt task. The zero value is a task that has done nothing.
type Watch struct {
	state State
	// streak counts the different records that have failed since the last success.
	streak     int
	recoveries int
	// failing says that something has failed since the last success, first at failingSince.
	failing      bool
	failingSince time.Duration

	everSucceeded        bool
	lastSuccess, quietAt time.Duration

	// spells counts the barriers since the last commit that came after a success, and succeeded
	// says whether the next one does.
	spells    int
	succeeded bool
}

// Failing reports whether the latest outcome is a failure.
func (w *Watch) Failing() bool { return w.failing }

// Succeeded notes a success of work that began at the given time or later. Work that may have begun before
// the present failures says nothing about them.
func (w *Watch) Succeeded(began time.Duration) {
	if w.failing {
		if began < w.failingSince {
			return
		}
		w.state, w.streak, w.failing = Working, 0, false
		w.recoveries = (w.recoveries + 1) % math.MaxInt32
	}
	w.everSucceeded, w.succeeded, w.lastSuccess = true, true, max(w.lastSuccess, began)
}

// Failed notes the failure of one record, or of several together. A streak of limit records is an outage.
func (w *Watch) Failed(past Past, limit int, now time.Duration) {
	if !w.failing {
		w.failing, w.failingSince = true, now
	}
	if past == Suspect {
		return
	}
	if past == Fresh || w.streak > 0 {
		w.streak++
	}
	if w.state, w.quietAt = Doubting, now+Quiet; w.streak >= limit {
		w.state = Out
	}
}

// Report describes the task for a failed attempt that began at the given time. moreToTry says that
// a record which is no suspect is waiting for its turn.
func (w *Watch) Report(began, now time.Duration, moreToTry bool) Report {
	report := Report{State: w.state, Recoveries: w.recoveries, SinceSuccess: math.MaxInt64, UntilQuiet: max(w.quietAt-now, 0)}
	if w.everSucceeded {
		report.SinceSuccess = max(began-w.lastSuccess, 0)
	}
	if moreToTry {
		report.UntilQuiet = Quiet
	}
	return report
}

// MayPostpone reports whether a barrier may pass records that are in doubt, which puts off its commit. It has
// to, since the records that would settle the doubt are behind it.
func (w *Watch) MayPostpone() bool { return w.failing && (!w.succeeded || w.spells < maxSpells) }

// PassedBarrier notes that a barrier has left the task.
func (w *Watch) PassedBarrier() {
	if w.succeeded {
		w.spells, w.succeeded = w.spells+1, false
	}
}

// Committed notes that every barrier so far has been committed.
func (w *Watch) Committed() { w.spells = 0 }
