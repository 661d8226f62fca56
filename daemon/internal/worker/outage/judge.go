package outage

import "time"

// maxFreshProbe is the most new records that one probe admits.
const maxFreshProbe = 1024

// Policy says how often a record may fail by itself, and how long to pause after each failure.
type Policy struct {
	Attempts int
	Pause    func(failures int) time.Duration
}

// Failure is one failed attempt at a record.
type Failure struct {
	// Task is where it failed, or zero if the record was lost through no fault of its own.
	Task int
	// Alone says that no other record can be the cause.
	Alone bool
	Report
}

// History is what is known against one record.
type History struct {
	// Attempts counts the times that it has failed alone, outside an outage.
	Attempts int
	// witnessed counts those that came after a success which followed the one before.
	witnessed int
	// since is when the first was. The rest describes the latest, and the pause after it.
	since, pause     time.Duration
	task, recoveries int
}

// Judge rules on the failed records of one task, and paces its input through an outage.
type Judge struct {
	// out is the task whose outage has paused input, or zero.
	out              int
	since, nextProbe time.Duration
	probes           int
	// probed is the old record that is being tried, if any, and fresh is how many new ones may be.
	probed *History
	fresh  int
	// doubtUntil is when the last record that waits for evidence is due.
	doubtUntil time.Duration
}

// Rule says whether a record is to be dead-lettered, and if not, how long to wait before its next attempt.
func (j *Judge) Rule(h *History, f Failure, p Policy, now time.Duration) (wait time.Duration, condemned bool) {
	if j.hear(f, p, now); h == j.probed {
		j.probed = nil
	}
	switch {
	case f.Task != 0 && j.out != 0:
		*h = History{}
		return p.Pause(0), false
	case f.Task == 0 || !f.Alone:
		return p.Pause(h.Attempts), false
	}
	h.add(f, now)
	untilQuiet := max(f.UntilQuiet, h.since+Quiet-now)
	proven := h.witnessed > 1 || (h.witnessed > 0 && f.State == Working)
	wait = p.Pause(h.Attempts)
	switch left := p.Attempts - h.Attempts; {
	case left <= 0 && (proven || untilQuiet <= 0 || p.Attempts == 1):
		return 0, true
	case left <= 0 && f.UntilQuiet == Quiet:
		// Slow failures of suspects could keep new records from ever getting a turn, so the wait grows.
		wait = max(wait, untilQuiet, now-h.since)
	case left <= 0 || (left == 1 && h.witnessed == 0):
		wait = max(wait, untilQuiet)
	}
	if !proven && (h.Attempts > 1 || p.Attempts == 2) {
		j.doubtUntil = max(j.doubtUntil, now+wait)
	}
	h.pause = wait
	return wait, false
}

func (h *History) add(f Failure, now time.Duration) {
	switch {
	case h.Attempts == 0:
		h.since = now
	// Counts compare only at one task. At any task, a success during the record's pause came after its failure.
	case (f.Task == h.task && f.Recoveries != h.recoveries) || f.SinceSuccess < h.pause:
		h.witnessed++
	}
	h.Attempts, h.task, h.recoveries = h.Attempts+1, f.Task, f.Recoveries
}

func (j *Judge) hear(f Failure, p Policy, now time.Duration) {
	switch {
	case f.Task != 0 && f.State == Out:
		if j.out == 0 {
			j.since = now
		}
		// However long failures take, new records get a turn before the next probe.
		j.out, j.nextProbe = f.Task, max(j.nextProbe, now+p.Pause(0))
	case f.Task != 0 && f.Task == j.out:
		j.Resume()
	}
}

// Resume ends any outage. It is called when a record that had failed succeeds.
func (j *Judge) Resume() { *j = Judge{doubtUntil: j.doubtUntil} }

// Outage returns the task that is out, or zero, and since when.
func (j *Judge) Outage() (task int, since time.Duration) { return j.out, j.since }

// InDoubt reports whether a record is waiting to see what becomes of others.
func (j *Judge) InDoubt(now time.Duration) bool { return now < j.doubtUntil }

// Probe is called during an outage, in place of replaying what is due. It says whether to try the first waiting
// record now, which is nil if there is none, and when to ask again. Each probe also admits new records, more each time,
// in case the failing ones are simply all bad.
func (j *Judge) Probe(p Policy, first *History, now time.Duration) (try bool, wait time.Duration) {
	if now >= j.nextProbe {
		j.fresh = min(1<<(2*min(j.probes, 8)), maxFreshProbe)
		j.probes++
		j.nextProbe = now + p.Pause(j.probes)
		if try = first != nil && j.probed == nil; try {
			j.probed = first
		}
	}
	return try, j.nextProbe - now
}

// Admit returns how many of want new records may be taken on.
func (j *Judge) Admit(want int) int {
	if j.out != 0 {
		want = min(want, j.fresh)
		j.fresh -= want
	}
	return want
}
