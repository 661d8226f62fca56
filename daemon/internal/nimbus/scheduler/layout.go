package scheduler

import (
	"cmp"
	"slices"
)

// layout is one job's workers while they are being decided.
type layout struct {
	site    *site
	want    int
	classes []*class
	workers []*worker
	// former is the ports that the job had before it was reshaped.
	former map[*machine][]int
}

type worker struct {
	machine   *machine
	port      int
	executors map[*group][]executor
	load      int
	// running says that a change to its tasks would restart it.
	running bool
}

func newLayout(s *site, job Job) *layout {
	return &layout{site: s, want: min(job.Workers, job.executors()), classes: s.classify(job), former: map[*machine][]int{}}
}

func (l *layout) add(m *machine, port int) *worker {
	w := &worker{machine: m, port: port, executors: map[*group][]executor{}}
	m.taken[port] = true
	m.mine++
	l.workers = append(l.workers, w)
	return w
}

func (w *worker) give(e executor) {
	w.executors[e.group] = append(w.executors[e.group], e)
	w.load++
}

// restore puts executors back in the slots that they had, where those are still the job's.
func (l *layout) restore(previous []Worker) {
	bySlot := make(map[Slot]*worker, len(l.workers))
	for _, w := range l.workers {
		bySlot[Slot{w.machine.ID, w.port}] = w
	}
	byTask := map[int]*worker{}
	for _, old := range previous {
		for _, task := range old.Tasks {
			byTask[task] = bySlot[old.Slot]
		}
	}
	for _, k := range l.classes {
		k.homeless = slices.DeleteFunc(k.homeless, func(e executor) bool {
			w := byTask[e.tasks[0]]
			stays := w != nil && (w.running || k.suits(w.machine))
			if stays {
				w.give(e)
			}
			return stays
		})
	}
}

// open takes slots for the homeless: one for each class that has no worker, and then as many as the job lacks.
func (l *layout) open() {
	for _, k := range l.classes {
		serves := func(w *worker) bool { return k.suits(w.machine) && (!w.running || len(l.workers) >= l.want) }
		if !slices.ContainsFunc(l.workers, serves) {
			l.openBest([]*class{k})
		}
	}
	for opened := true; opened && len(l.workers) < l.want; {
		opened = l.openBest(l.classes)
	}
}

// openBest opens a worker on the best machine for which one of the classes has an executor to spare.
func (l *layout) openBest(classes []*class) bool {
	var best *machine
	var seed *class
	for _, k := range classes {
		if k.seeded >= len(k.homeless) {
			continue
		}
		for _, m := range k.machines {
			if (best == nil || m.mine <= best.mine) && !m.isFull() && (best == nil || l.prefers(m, best)) {
				best, seed = m, k
			}
		}
	}
	if best == nil {
		return false
	}
	seed.seeded++
	l.add(best, best.freePort(l.former[best]))
	return true
}

// prefers ranks machines by how few of the job's workers they have, then by whether a worker would be
// where one was before, then by how empty they are.
func (l *layout) prefers(a, b *machine) bool {
	if a.mine != b.mine {
		return a.mine < b.mine
	}
	if again := len(l.former[a]) > a.mine; again != (len(l.former[b]) > b.mine) {
		return again
	}
	return len(a.taken)*len(b.Slots) < len(b.taken)*len(a.Slots)
}

// result ends the layout. It gives back the slots of workers that got nothing.
func (l *layout) result() (result Result) {
	for _, w := range l.workers {
		w.machine.mine = 0
		if w.load == 0 {
			delete(w.machine.taken, w.port)
			continue
		}
		var tasks []int
		for _, executors := range w.executors {
			for _, e := range executors {
				tasks = append(tasks, e.tasks...)
			}
		}
		slices.Sort(tasks)
		result.Workers = append(result.Workers, Worker{Slot{w.machine.ID, w.port}, tasks})
	}
	slices.SortFunc(result.Workers, func(a, b Worker) int { return cmp.Compare(a.Tasks[0], b.Tasks[0]) })
	result.Waiting = l.waiting()
	return result
}

func (l *layout) waiting() (waiting []Waiting) {
	for _, k := range l.classes {
		for i, e := range k.homeless {
			if i == 0 || e.group != k.homeless[i-1].group {
				waiting = append(waiting, Waiting{Component: e.group.component, Reason: k.obstacle(l.site)})
			}
			last := &waiting[len(waiting)-1]
			last.Tasks = append(last.Tasks, e.tasks...)
		}
	}
	slices.SortFunc(waiting, func(a, b Waiting) int { return cmp.Compare(a.Tasks[0], b.Tasks[0]) })
	return waiting
}
