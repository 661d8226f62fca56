package meter

import (
	"sync"
	"time"
)

var epoch = time.Now()

// Now reads a clock that only goes forward.
func Now() time.Duration { return time.Since(epoch) }

// Stopwatch splits a task's time into blocked, busy and idle. Time spent waiting for a receiver is
// blocked even in the middle of a call, so a component is never blamed for one that follows it.
type Stopwatch struct {
	mu            sync.Mutex
	last          time.Duration
	load          float64
	waits         int
	busy, blocked time.Duration
}

func (s *Stopwatch) advance() {
	now := Now()
	if s.waits > 0 {
		s.blocked += now - s.last
	} else {
		s.busy += time.Duration(s.load * float64(now-s.last))
	}
	s.last = now
}

// SetLoad says what share of the task's calls are under way from now on. It returns a clock that
// stands still while the task is blocked.
func (s *Stopwatch) SetLoad(load float64) (unblocked time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.advance()
	s.load = load
	return s.last - s.blocked
}

// Add begins a wait for a receiver with 1, and ends it with -1.
func (s *Stopwatch) Add(waits int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.advance()
	s.waits += waits
}

// Blocked reports whether the task is waiting for a receiver.
func (s *Stopwatch) Blocked() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.waits > 0
}

// Read returns the times so far.
func (s *Stopwatch) Read() (busy, blocked time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.advance()
	return s.busy, s.blocked
}
