package window

import (
	"cmp"
	"time"

	"rainband/daemon/internal/topology"
	"rainband/daemon/internal/worker/grouping"
)

const (
	defaultIdle = 10 * time.Second
	// maxLead is how far ahead of this machine's time a timestamp may be, and still move the watermark.
	// Otherwise a single wrong one would make all later tuples late.
	maxLead = 24 * time.Hour
	// longestWait keeps a distant window from overflowing a duration.
	longestWait = time.Hour
)

// progress is what the clock knows of one sender.
type progress struct {
	// newest is the latest time that no earlier tuple can still be behind, and ahead the latest of all.
	newest, ahead int64
	// heard is the clock's hunger when the sender last sent.
	heard       time.Duration
	idle, ended bool
}

func (p *progress) holdsBack() bool { return !p.idle && !p.ended }

// reading is the part of a clock that is saved.
type reading struct {
	// watermark never falls. Every window that ends at or before it is closed.
	watermark int64
	// newest is the latest time of any tuple.
	newest int64
}

// clock decides when windows close.
type clock struct {
	reading
	eventTime bool
	lag       int64
	idle      time.Duration
	senders   []*sender
	// inherited has the watermarks of the bolt's tasks under other task counts, by count and index. A key
	// keeps that of its former task, so that a rescale neither reopens a window nor closes one early.
	inherited map[int][]int64

	// hunger is the time spent with no input waiting, which is the only time that counts towards idle.
	hunger, heard time.Duration
	starvedSince  time.Time

	// present is the processing time at which windows are being fired.
	present int64
	// For the batch being added: the time of the slowest other sender, and the latest that is believed.
	others, believable int64
	overtaking         bool
}

func newClock(spec topology.Window, senders []*sender) clock {
	for _, s := range senders {
		s.newest, s.ahead = dawn, dawn
	}
	return clock{
		reading: reading{dawn, dawn}, eventTime: spec.Time != "", lag: spec.Lag.Milliseconds(),
		idle: cmp.Or(spec.Idle, defaultIdle), senders: senders, inherited: map[int][]int64{},
	}
}

// watermarkOf returns the watermark for the keys with a hash.
func (c *clock) watermarkOf(hash uint64) int64 {
	watermark := c.watermark
	if len(c.inherited) == 0 {
		return watermark
	}
	for count, marks := range c.inherited {
		watermark = max(watermark, marks[grouping.Owner(hash, count)])
	}
	return watermark
}

func (c *clock) pass(now time.Time, starved bool) {
	if !c.starvedSince.IsZero() {
		c.hunger += max(now.Sub(c.starvedSince), 0)
	}
	if c.starvedSince = (time.Time{}); starved {
		c.starvedSince = now
	}
}

// hear starts a batch.
func (c *clock) hear(from *sender, now time.Time) {
	if !c.eventTime {
		return
	}
	c.pass(now, false)
	c.heard, from.heard, from.idle = c.hunger, c.hunger, false
	c.others, c.believable = c.slowest(from), now.Add(maxLead).UnixMilli()
}

// observe takes the time of one tuple of the batch.
func (c *clock) observe(from *sender, at int64) {
	if at > c.believable {
		return
	}
	if from.ahead, c.newest = max(from.ahead, at), max(c.newest, at); !c.overtaking {
		from.newest = max(from.newest, at)
		c.watermark = max(c.watermark, min(from.newest, c.others)-c.lag)
	}
}

// slowest returns the least time among the senders that hold the watermark back, or never if none does.
func (c *clock) slowest(except *sender) int64 {
	slowest := never
	for _, s := range c.senders {
		if s != except && s.holdsBack() {
			slowest = min(slowest, s.newest)
		}
	}
	return slowest
}

func (c *clock) endTask(task int) {
	for _, s := range c.senders {
		s.ended = s.ended || s.Task == task
	}
}

// horizon returns the time up to which windows may fire. Once every sender is silent, event time is taken
// to run on from the newest tuple. The watermark follows only as windows fire: see reach.
func (c *clock) horizon(now time.Time, starved bool) int64 {
	if !c.eventTime {
		c.present = now.UnixMilli()
		return max(c.watermark, c.present)
	}
	c.pass(now, starved)
	for _, s := range c.senders {
		s.idle = s.idle || starved && c.hunger-s.heard >= c.idle
	}
	slowest := c.slowest(nil)
	c.watermark = max(c.watermark, min(slowest, c.newest)-c.lag)
	if slowest < never || !starved {
		return c.watermark
	}
	return max(c.watermark, c.newest-c.lag+(c.hunger-c.heard).Milliseconds())
}

// reach closes everything up to the end of a window that fires. The end of input fires windows early: those
// ahead of every believable tuple, or of the present, close nothing for a run that resumes.
func (c *clock) reach(start, end int64) {
	if c.eventTime && start <= c.newest || !c.eventTime && end <= c.present {
		c.watermark = max(c.watermark, end)
	}
}

// nextChance returns when the horizon may next move towards due without input, or zero if it cannot.
func (c *clock) nextChance(now time.Time, due int64) time.Time {
	if !c.eventTime {
		return time.UnixMilli(due)
	}
	if c.starvedSince.IsZero() {
		return time.Time{}
	}
	wait := longestWait
	for _, s := range c.senders {
		if s.holdsBack() {
			wait = min(wait, c.idle-(c.hunger-s.heard))
		}
	}
	if c.slowest(nil) == never {
		left := due - (c.newest - c.lag + (c.hunger - c.heard).Milliseconds())
		wait = time.Duration(min(left, longestWait.Milliseconds())) * time.Millisecond
	}
	return now.Add(wait)
}
