package worker

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"rainband/daemon/internal/config"
	"rainband/daemon/internal/worker/meter"
	"rainband/multilang/component"
)

// maxRecentlyFailed bounds the ids kept to recognise late messages about failed tuples.
const maxRecentlyFailed = 1 << 15

// Error notes the message, because a classic bolt reports an exception and then fails its tuple with it.
func (b *boltLife) Error(err error) {
	if outage, waiting := errors.AsType[component.OutageError](err); waiting && b.flow.losesPatience(outage.Since) {
		b.Crash(component.FatalError{Err: fmt.Errorf("gave up after %s (%s): %w", b.flow.patience, config.OutagePatience.Name, outage.Err)})
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.lastReported = err.Error()
	b.report(err)
}

func (b *boltLife) Fail(cause error, ids ...component.TupleID) {
	b.mu.Lock()
	defer b.mu.Unlock()
	var open []component.TupleID
	for _, id := range ids {
		if d, _ := b.held.find(id); d == nil {
			b.unknown(id, "failed")
		} else if !d.isVoid() {
			open = append(open, id)
		}
	}
	b.fail(cause, open)
	for _, id := range open {
		b.recentlyFailed[id] = true
	}
}

// fail reports an error and fails tuples together. It needs task.mu.
func (b *boltLife) fail(cause error, ids []component.TupleID) {
	if len(ids) == 0 {
		return
	}
	d, position := b.held.find(ids[0])
	if d.isVoid() {
		return
	}
	if d != nil && d.call != nil && !b.traits.ManualAck {
		// Acks are implied only later, but the tuples that it passed over have succeeded.
		if position > max(d.call.reached, d.call.finished) {
			b.noteSuccess(d, position)
		}
		d.call.reached, d.call.aborted = position+1, true
	}
	if cause.Error() != b.lastReported {
		b.report(cause)
	}
	crowd := len(ids)
	// A bolt that fails a held tuple may be failing a whole group of them, one message at a time.
	if d != nil && d.call == nil && !b.hoards {
		b.groupFailing = max(b.groupFailing, b.held.tuples)
		crowd = b.groupFailing
	}
	b.abandon(cause, ids, crowd)
}

// abandon fails the trees of tuples. Under exactly-once a tuple has none, and is retried here.
// Otherwise an untracked tuple has no replay to come, so it is dead-lettered.
func (b *boltLife) abandon(cause error, ids []component.TupleID, crowd int) {
	if b.recentlyFailed == nil || len(b.recentlyFailed) > maxRecentlyFailed {
		b.recentlyFailed = map[component.TupleID]bool{}
	}
	text := fmt.Sprintf("%.*s", maxErrorLength, cause.Error())
	counted, now, moreToTry := crowd == 0, meter.Now(), b.hasMoreToTry()
	for _, id := range ids {
		d, position := b.held.find(id)
		if d == nil {
			continue
		}
		b.recentlyFailed[id] = false
		b.failed.Add(1)
		failed := d.abandon(position)
		if !counted && (failed != b.lastFailed || failed.task == 0) {
			b.outcomes.Failed(d.care.past(), b.settings.Load().outageRecords, now)
			counted = !d.care.suspect
		}
		f := failure{failed, b.id, text, crowd, b.outcomes.Report(d.given, now, moreToTry)}
		switch last := len(b.news.failures) - 1; {
		case failed.task == 0 && b.flow.exactlyOnce:
			b.origin.adopt(d.batch, position, f)
		case failed.task == 0 && b.flow.tracking:
			b.deadLetter(d, position, cause)
		case failed.task != 0 && (last < 0 || b.news.failures[last].root != failed):
			b.news.failures = append(b.news.failures, f)
		}
		b.lastFailed = failed
		b.noteSettled(d, 1)
	}
}

func (d *delivery) openIDs() []component.TupleID {
	var ids []component.TupleID
	for position, settled := range d.settled {
		if !settled {
			ids = append(ids, d.first+component.TupleID(position))
		}
	}
	return ids
}

// failRest fails what a dead bolt had in hand. A call that it had not started on bears no blame.
func (b *boltLife) failRest(cause error) {
	var touched, untouched []component.TupleID
	var overlapped *delivery
	for _, d := range b.held.deliveries {
		switch waiting := d.call != nil && !slices.Contains(b.underWay(), d.call); {
		case d.isVoid() || (waiting && b.state != nil):
			overlapped = d
		case waiting:
			untouched = append(untouched, d.openIDs()...)
		default:
			touched = append(touched, d.openIDs()...)
		}
	}
	if overlapped != nil {
		b.redeliver(overlapped)
	}
	b.abandon(cause, touched, len(touched))
	b.abandon(cause, untouched, 0)
}

func (b *boltLife) watch(now time.Duration) {
	limits := b.settings.Load()
	for _, c := range b.underWay() {
		if allowed := cmp.Or(c.allowed, limits.callTimeout); now-c.lastProgress > allowed {
			b.cancel(b.timedOut(allowed, limits.callSetting))
			return
		}
	}
	if b.blockedSince != 0 && b.held.tuples > 0 && now-b.blockedSince > limits.barrierTimeout {
		b.cancel(component.FatalError{Err: fmt.Errorf(
			"it has blocked a checkpoint for %s by holding tuples; under exactly-once a bolt must settle its tuples without more input, so keep them in `state`, or raise %s",
			limits.barrierTimeout, config.CheckpointTimeout.Name)})
	}
	if limits.holdTimeout > 0 && b.held.tuples > 0 {
		b.expire(now, limits.holdTimeout)
	}
}

// expire fails the tuples that the bolt has held for too long.
func (b *boltLife) expire(now, timeout time.Duration) {
	b.held.sweep()
	var expired []*delivery
	for _, d := range b.held.deliveries {
		if d.call == nil && now-d.heldSince > cmp.Or(d.allowed, timeout) {
			expired = append(expired, d)
		}
	}
	for _, d := range expired {
		cause := fmt.Errorf("it held a tuple for %s without acking or failing it; if it needs longer, raise `timeout` on the component, or %s",
			cmp.Or(d.allowed, timeout), config.MessageTimeout.Name)
		b.report(cause)
		for _, id := range d.openIDs() {
			if _, position := b.held.find(id); d.spans[d.spanOf(position)].root.task == 0 && !b.flow.exactlyOnce {
				// Nothing waits on an untracked tuple, and Storm lets a bolt leave it unacked.
				d.abandon(position)
				b.noteSettled(d, 1)
			} else {
				b.abandon(cause, []component.TupleID{id}, 1)
			}
		}
	}
}
