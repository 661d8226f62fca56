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
	// Without trees, a spout that such a queue has stopped for slowHold starts again at firstBurst tuples a step.
	slowHold   = 100 * time.Millisecond
	firstBurst = 4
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

	// Without trees: heldSince is when a slow queue began to stop the spout, and burst is what a step allows, or zero for any.
	heldSince time.Time
	burst     int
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

// admitUntracked has no acks to go by, so it stops for a slow task's queue alone.
func (p *pacer) admitUntracked(want int, now time.Time) (allowed int, retry time.Time) {
	switch {
	case now.Before(p.nextStep) && p.burst == 0:
		return want, retry
	case now.Before(p.nextStep):
		return 0, p.nextStep
	case slices.ContainsFunc(p.queues, (*account).slowAndFull):
		p.heldBack, p.heldSince = true, cmp.Or(p.heldSince, now)
		held := now.Sub(p.heldSince)
		if held >= slowHold {
			p.burst = firstBurst
		}
		return 0, now.Add(min(paceStep/8+held/4, pacePause))
	}
	p.heldSince, p.nextStep = time.Time{}, now.Add(paceStep)
	if p.burst == 0 || p.burst >= maxSpoutBatch {
		p.burst = 0
		return want, retry
	}
	p.burst += p.burst / 4
	return min(want, p.burst), retry
}
