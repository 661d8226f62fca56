package worker

import (
	"rainband/daemon/internal/topology"
	"rainband/daemon/internal/worker/checkpoint"
	"rainband/daemon/internal/worker/meter"
)

// This file moves batches, news, credit, markers and the keeper's messages between tasks, in this
// worker or another.

// send delivers parcels in order, waiting for credit. blocked, if not nil, is raised during a wait.
func (f *flow) send(parcels []parcel, phase int, blocked *meter.Stopwatch) {
	for _, p := range parcels {
		credit, cost := &f.credit[p.lane.to][phase], p.batch.cost()
		if credit.take(cost, p.lane.closesCycle) != nil && !f.await(credit, cost, blocked) {
			return
		}
		f.activity.Add(1)
		p.batch.phase = phase
		if t := f.tasks[p.lane.to]; t != nil {
			t.inbox.push(p.batch)
		} else {
			f.transmit(p.lane.to, f.encodeBatch(p.lane.to, p.batch), false)
		}
	}
}

func (f *flow) await(credit *account, cost credit, blocked *meter.Stopwatch) bool {
	if blocked != nil {
		blocked.Add(1)
		defer blocked.Add(-1)
	}
	return credit.acquire(f.running, cost)
}

// repay returns the credit of batches that a task has taken, and gives its new limit in tuples.
func (f *flow) repay(task int, batches []*batch, limit int) {
	f.activity.Add(1)
	var owed credit
	for i, b := range batches {
		owed.bytes += b.tuples.Size()
		owed.tuples += b.tuples.Len()
		switch {
		case b.own || (i+1 < len(batches) && batches[i+1].lender == b.lender):
			continue
		case b.lender == nil:
			f.credit[task][b.phase].release(owed, limit)
		default:
			f.transmitOn(b.lender, f.frame(frameCredit, 0).numbers(task, b.phase, owed.bytes, owed.tuples, limit))
		}
		owed = credit{}
	}
}

// tell delivers news to the owners of its trees, and on up through any joins that it settles.
func (f *flow) tell(n *news) {
	if n.empty() {
		return
	}
	f.activity.Add(1)
	for owner, part := range n.byOwner() {
		if t := f.tasks[owner]; t != nil {
			onward := t.origin.hear(part)
			f.tell(&onward)
		} else {
			f.transmit(owner, f.encodeNews(owner, part), true)
		}
	}
}

func (f *flow) sendMarker(from, to int, marker checkpoint.Marker) {
	switch t := f.tasks[to]; {
	case f.backLinks[topology.Link{From: f.owners[from], To: f.owners[to]}]:
	case t != nil:
		t.inbox.mark(from, marker)
	default:
		f.transmit(to, f.frame(frameMarker, 0).numbers(to, from, int(marker)), false)
	}
}

// request sends a message to the keeper. It does not block.
func (f *flow) request(request checkpoint.Request) {
	if keeper := f.keeper.Load(); keeper != nil {
		keeper.Submit(request)
	} else if !f.keeps() {
		f.transmitMail(f.options.Keeper, mail{Request: &request})
	}
}

func (f *flow) notify(task int, notice checkpoint.Notice) {
	if t := f.tasks[task]; t != nil {
		t.hear(notice)
	} else {
		f.transmitMail(task, mail{Task: task, Notice: &notice})
	}
}

// loseAll fails every tree that this worker's tasks have open.
func (f *flow) loseAll() {
	for _, t := range f.tasks {
		onward := t.origin.loseAll()
		f.tell(&onward)
	}
}
