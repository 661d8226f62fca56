package worker

import "sync/atomic"

// This file moves batches, news, credit and ends between tasks, in this worker or another.

// send delivers parcels in order, waiting for credit. blocked, if not nil, is raised during a wait.
func (w *Worker) send(parcels []parcel, blocked *atomic.Int32) {
	for _, p := range parcels {
		credit, cost := w.windows[p.lane.to], p.batch.cost()
		if credit.take(cost, p.lane.closesCycle) != nil && !w.await(credit, cost, blocked) {
			return
		}
		w.activity.Add(1)
		if t := w.tasks[p.lane.to]; t != nil {
			t.inbox.push(p.batch)
		} else {
			w.transmit(p.lane.to, encodeBatch(p.lane.to, p.batch), false)
		}
	}
}

func (w *Worker) await(credit *window, cost credit, blocked *atomic.Int32) bool {
	if blocked != nil {
		blocked.Add(1)
		defer blocked.Add(-1)
	}
	return credit.acquire(w.running, cost)
}

// repay returns the credit of batches that a task has taken, and gives its new limit in tuples.
func (w *Worker) repay(task int, batches []*batch, limit int) {
	w.activity.Add(1)
	var owed credit
	for i, b := range batches {
		owed.bytes += b.tuples.Size()
		owed.tuples += b.tuples.Len()
		switch {
		case i+1 < len(batches) && batches[i+1].lender == b.lender:
			continue
		case b.lender == nil:
			w.windows[task].release(owed, limit)
		default:
			w.transmitOn(b.lender, encodeCredit(task, owed, limit))
		}
		owed = credit{}
	}
}

// tell delivers news to the owners of its trees, and on up through any joins that it settles.
func (w *Worker) tell(n *news) {
	if n.empty() {
		return
	}
	w.activity.Add(1)
	for owner, part := range n.byOwner() {
		if t := w.tasks[owner]; t != nil {
			onward := t.origin.hear(part)
			w.tell(&onward)
		} else {
			w.transmit(owner, encodeNews(owner, part), true)
		}
	}
}

func (w *Worker) sendEnd(from, to int) {
	if t := w.tasks[to]; t != nil {
		t.inbox.end(from)
	} else {
		w.transmit(to, encodeEnd(from, to), false)
	}
}

// loseAll fails every tree that this worker's tasks have open.
func (w *Worker) loseAll() {
	for _, t := range w.tasks {
		onward := t.origin.loseAll()
		w.tell(&onward)
	}
}
