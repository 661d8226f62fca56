package scheduler

import (
	"cmp"
	"container/heap"
	"slices"
)

// deal gives each homeless executor to the lightest worker that suits it.
func (l *layout) deal() {
	for _, k := range l.classes {
		if len(k.homeless) == 0 {
			continue
		}
		lightest := newQueue(l.receivers(k), lighterFirst)
		if lightest.Len() == 0 {
			continue
		}
		for _, e := range k.homeless {
			lightest.top().give(e)
			lightest.requeue()
		}
		k.homeless = nil
	}
}

// receivers is the workers that may take a class's homeless. Running ones are a last resort, and then
// only one for each worker that the job lacks.
func (l *layout) receivers(k *class) []*worker {
	suitable := l.suitable(k)
	if fresh := slices.DeleteFunc(slices.Clone(suitable), func(w *worker) bool { return w.running }); len(fresh) > 0 {
		return fresh
	}
	slices.SortStableFunc(suitable, func(a, b *worker) int { return cmp.Compare(a.load, b.load) })
	return suitable[:min(len(suitable), max(1, l.want-len(l.workers)))]
}

func (l *layout) suitable(k *class) []*worker {
	return slices.DeleteFunc(slices.Clone(l.workers), func(w *worker) bool { return !k.suits(w.machine) })
}

// balance moves executors until none could go to a worker that has two fewer than its own.
func (l *layout) balance() {
	for moved := true; moved; {
		moved = false
		for _, k := range l.classes {
			moved = l.level(k) || moved
		}
	}
}

func (l *layout) level(k *class) (moved bool) {
	suitable := l.suitable(k)
	heaviest, lightest := newQueue(suitable, heavierFirst), newQueue(suitable, lighterFirst)
	for heaviest.Len() > 0 && heaviest.top().load > lightest.top().load+1 {
		if k.move(heaviest.top(), lightest.top()) {
			moved = true
			heaviest.requeue()
			lightest.requeue()
		} else {
			heap.Pop(heaviest)
		}
	}
	return moved
}

// move hands over one executor, of the component that is most uneven between the two workers.
func (k *class) move(from, to *worker) bool {
	var best *group
	excess := func(g *group) int { return len(from.executors[g]) - len(to.executors[g]) }
	for _, g := range k.groups {
		if len(from.executors[g]) > 0 && (best == nil || excess(g) > excess(best)) {
			best = g
		}
	}
	if best == nil {
		return false
	}
	last := len(from.executors[best]) - 1
	to.give(from.executors[best][last])
	from.executors[best] = from.executors[best][:last]
	from.load--
	return true
}

// The orders of a queue, as the sign that it gives to loads.
const (
	lighterFirst = 1
	heavierFirst = -1
)

// queue is a heap of workers by load. Equals take turns, which spreads each component over them.
type queue struct {
	entries    []queued
	sign, turn int
}

type queued struct {
	worker     *worker
	rank, turn int
}

func newQueue(workers []*worker, sign int) *queue {
	q := &queue{sign: sign}
	for _, w := range workers {
		q.Push(w)
	}
	heap.Init(q)
	return q
}

func (q *queue) top() *worker { return q.entries[0].worker }

// requeue puts the top worker where its new load belongs.
func (q *queue) requeue() {
	q.entries[0] = q.entry(q.top())
	heap.Fix(q, 0)
}

func (q *queue) entry(w *worker) queued {
	q.turn++
	return queued{worker: w, rank: q.sign * w.load, turn: q.turn}
}

func (q *queue) Len() int      { return len(q.entries) }
func (q *queue) Swap(i, j int) { q.entries[i], q.entries[j] = q.entries[j], q.entries[i] }

func (q *queue) Less(i, j int) bool {
	a, b := q.entries[i], q.entries[j]
	return a.rank < b.rank || a.rank == b.rank && a.turn < b.turn
}

func (q *queue) Push(item any) {
	if w, ok := item.(*worker); ok {
		q.entries = append(q.entries, q.entry(w))
	}
}

func (q *queue) Pop() any {
	last := q.entries[len(q.entries)-1]
	q.entries = q.entries[:len(q.entries)-1]
	return last.worker
}
