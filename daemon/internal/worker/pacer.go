package worker

import (
	"cmp"
	"slices"
	"time"
)

const (
	// A spout may always have paceMinimum records pending, and as many more as were acked in the last
	// one to two pacePeriods.
	paceMinimum = 16
	pacePeriod  = time.Second
	// Beyond that it gets a turn every paceStep, or looks again every pacePause while a queue is full.
	paceStep  = time.Millisecond
	pacePause = 20 * time.Millisecond
	// A task whose queue is limited to slowQueue tuples is slow, or has only just started.
	slowQueue = 64
)

// pacer keeps a spout from running far ahead of a slow bolt. Credit alone lets every quick bolt in
// between fill its queue, which could take hours to drain. Only a full queue stops the spout, so
// bolts that hold tuples or want large batches still get them. It belongs to the driving goroutine.
type pacer struct {
	task *task
	// queues is this worker's credit with every task that the spout's tuples can reach.
	queues []*account

	periodStart, nextStep time.Time
	// ackedBefore counts the acks before this period, and ackedLately those of the last one.
	ackedBefore, ackedLately uint64
	// heldBack says that this turn was refused for a full queue.
	heldBack bool

	// Without trees: heldSince is when a queue began to stop the spout, and window limits both its turns and
	// every queue. It is zero unless a slow task's queue has lately been full.
	heldSince time.Time
	window    int
}

func newPacer(t *task) *pacer {
	p := &pacer{task: t, periodStart: time.Now(), ackedBefore: t.acked.Load()}
	reached := []string{t.spec.ID}
	for i := 0; i < len(reached); i++ {
		for _, edge := range t.flow.top.Subscribers(reached[i]) {
			if slices.Contains(reached, edge.To) {
				continue
			}
			reached = append(reached, edge.To)
			for _, id := range t.flow.top.Component(edge.To).TaskIDs() {
				p.queues = append(p.queues, &t.flow.credit[id][0])
				if t.flow.exactlyOnce {
					p.queues = append(p.queues, &t.flow.credit[id][1])
				}
			}
		}
	}
	return p
}

// admit returns how many of want records the spout may emit now. If none, it says when to ask again.
func (p *pacer) admit(want int, now time.Time) (allowed int, retry time.Time) {
	if !p.task.flow.tracking {
		return p.admitUntracked(want, now)
	}
	acked := p.task.acked.Load()
	if elapsed := now.Sub(p.periodStart); elapsed >= pacePeriod {
		p.ackedLately = (acked - p.ackedBefore) / uint64(elapsed/pacePeriod)
		p.periodStart, p.ackedBefore = now, acked
	}
	pending, _ := p.task.origin.pending()
	switch room := paceMinimum + int(p.ackedLately+acked-p.ackedBefore) - pending; {
	case room > 0:
		return min(want, room), retry
	case slices.ContainsFunc(p.queues, (*account).full):
		p.heldBack = true
		return 0, now.Add(pacePause)
	case now.Before(p.nextStep):
		return 0, p.nextStep
	}
	p.nextStep = now.Add(paceStep)
	return min(want, pending/4), retry
}

// admitUntracked has no acks to go by. It stops for the full queue of a slow task, and then starts again gently,
// since a quick bolt in between would take any amount in the moment that the queue has room.
func (p *pacer) admitUntracked(want int, now time.Time) (allowed int, retry time.Time) {
	if p.window == 0 && now.Before(p.nextStep) {
		return want, retry
	}
	held := now.Sub(cmp.Or(p.heldSince, now))
	switch {
	case slices.ContainsFunc(p.queues, (*account).slowAndFull):
		if held >= pacePause {
			p.window = paceMinimum
		}
		return 0, p.hold(now, held)
	case p.window == 0:
	case now.Before(p.nextStep):
		return 0, p.nextStep
	case !slices.ContainsFunc(p.queues, func(queue *account) bool { return queue.holds(p.window) }):
		want, p.window = min(want, p.window), p.window+p.window/4
	case held < pacePeriod:
		return 0, p.hold(now, held)
	default: // a bolt may be gathering a batch, or be fed by another spout
		want, p.window = min(want, p.window), 2*p.window
	}
	if p.window > maxSpoutBatch {
		p.window = 0
	}
	p.heldSince, p.nextStep = time.Time{}, now.Add(paceStep)
	return want, retry
}

// hold returns when to look again, which is soon at first, since every queue is small at the start.
func (p *pacer) hold(now time.Time, held time.Duration) time.Time {
	p.heldBack, p.heldSince = true, now.Add(-held)
	return now.Add(min(paceStep/8+held/4, pacePause))
}
