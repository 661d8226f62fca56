package sdk

import (
	"sync/atomic"
	"time"
)

// alarm tells one goroutine when a period has passed. It reads the clock only after a timer has rung,
// since a read takes as long as all the rest of a small tuple's turn.
type alarm struct {
	period time.Duration
	ends   time.Time
	timer  *time.Timer
	// armed says that the timer has yet to ring, which it will by the end of the period.
	armed atomic.Bool
}

func (a *alarm) restart() { a.ends = time.Now().Add(a.period) }

func (a *alarm) due() bool { return !a.armed.Load() && a.look() }

// look reads the clock, and arms the timer if there is time left.
func (a *alarm) look() (due bool) {
	left := time.Until(a.ends)
	if left <= 0 {
		return true
	}
	if a.armed.Store(true); a.timer == nil {
		a.timer = time.AfterFunc(left, func() { a.armed.Store(false) })
	} else {
		a.timer.Reset(left)
	}
	return false
}
