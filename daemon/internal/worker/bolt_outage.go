package worker

import (
	"rainband/daemon/internal/worker/meter"
	"rainband/daemon/internal/worker/outage"
)

// This file puts a bolt task in the terms of package outage. Everything in it needs task.mu.

func (c care) past() outage.Past {
	switch {
	case c.suspect:
		return outage.Suspect
	case c.limit > 0:
		return outage.Narrowed
	}
	return outage.Fresh
}

// noteSuccess says that tuples of a delivery have succeeded, the last of them just before position end.
func (b *boltLife) noteSuccess(d *delivery, end int) {
	switch c := d.call; {
	case !b.outcomes.Failing():
		b.outcomes.Succeeded(d.given)
	case c != nil && end <= c.reached: // an implied ack comes late: the work came before the failure
	case c != nil && c.reached == 0 && b.info.Concurrency > 1: // it may have, in a call that ran alongside
		b.outcomes.Succeeded(d.given)
	default:
		b.outcomes.Succeeded(meter.Now())
	}
}

// hasMoreToTry reports whether a tuple that is no suspect will reach the bolt before its failed ones are settled.
func (b *boltLife) hasMoreToTry() bool {
	own, ahead, behind := b.inbox.untried()
	if own || b.windows != nil { // the input of windows is not given to the bolt
		return own
	}
	return (ahead || (behind && b.outcomes.MayPostpone())) && b.origin.hasRoom()
}

// postponesBarrier reports whether a barrier is to pass the task's failed records, to let new ones in.
func (b *boltLife) postponesBarrier() bool {
	paused, inDoubt := b.origin.needsInput()
	return paused || (inDoubt && b.outcomes.MayPostpone())
}
