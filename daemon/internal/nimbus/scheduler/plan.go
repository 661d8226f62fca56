package scheduler

import "fmt"

// Machine is a supervisor.
type Machine struct {
	ID     string
	Slots  []int
	Labels map[string]string
	// Away says that it may be back soon: it keeps its workers, and gets no new ones.
	Away bool
}

// Job is a topology.
type Job struct {
	// Workers is how many it asks for.
	Workers    int
	Components []Component
	// Current is its workers. Those on machines or slots that no longer exist are lost.
	Current []Worker
	// Reshape says that none of Current is running, so that any task may move.
	Reshape bool
	// Hold says to keep Current's slots and plan nothing, as while the job stops.
	Hold bool
}

// Component is a spout or bolt, whose tasks run from FirstTask.
type Component struct {
	ID                          string
	FirstTask, Tasks, Executors int
	// Placement is the labels that a machine must have.
	Placement map[string]string
	// Pins gives the machine that a task must be on, by its index in the component.
	Pins map[int]string
}

// Slot is a place for one worker.
type Slot struct {
	Machine string
	Port    int
}

// Worker is a slot and its tasks, in ascending order.
type Worker struct {
	Slot
	Tasks []int
}

// Waiting is tasks of one component that have no place.
type Waiting struct {
	Component string `json:"component"`
	Tasks     []int  `json:"tasks"`
	Reason    string `json:"reason"`
}

// Result is the plan for one job.
type Result struct {
	// Workers is ordered by their first tasks.
	Workers []Worker
	Waiting []Waiting
	// Gain, if set, says what reshaping the job would improve. No two jobs count on the same slot for it.
	Gain string
}

// Plan returns a result for each job. Earlier jobs get scarce slots first.
func Plan(machines []Machine, jobs []Job) []Result {
	site := newSite(machines)
	results := make([]Result, len(jobs))
	for i, job := range jobs {
		results[i].Workers = site.claim(job.Current)
	}
	for i, job := range jobs {
		switch {
		case job.Hold:
			results[i].Workers = job.Current
		case job.Reshape:
			results[i] = site.reshape(job, results[i].Workers)
		default:
			results[i] = site.repair(job, results[i].Workers)
		}
	}
	for i, job := range jobs {
		if !job.Hold && len(results[i].Waiting) == 0 {
			results[i].Gain = site.gain(job, results[i].Workers)
		}
	}
	return results
}

// repair finds a place for the tasks that no surviving worker has.
func (s *site) repair(job Job, survivors []Worker) Result {
	if countTasks(survivors) == job.tasks() {
		return Result{Workers: survivors}
	}
	l := newLayout(s, job)
	for _, w := range survivors {
		l.add(s.byID[w.Machine], w.Port).running = true
	}
	l.restore(survivors)
	l.open()
	l.deal()
	return l.result()
}

// reshape lays a job out afresh, starting from the slots that it holds.
func (s *site) reshape(job Job, held []Worker) Result {
	s.release(held)
	l := newLayout(s, job)
	for _, w := range held {
		l.former[s.byID[w.Machine]] = append(l.former[s.byID[w.Machine]], w.Port)
	}
	l.open()
	l.restore(held)
	l.deal()
	l.balance()
	result := l.result()
	if len(result.Waiting) > 0 {
		s.release(result.Workers)
		result.Workers = nil
	}
	return result
}

// gain tries reshaping a job. If that is better, the slots that it would take stay reserved.
func (s *site) gain(job Job, workers []Worker) string {
	want := min(job.Workers, job.executors())
	shortfall := func(workers []Worker) int { return max(want-len(workers), len(workers)-want) }
	if shortfall(workers) == 0 && crowding(workers) <= 1 || s.anyAway(workers) {
		return ""
	}
	trial := s.reshape(job, workers)
	defer s.claim(workers)
	switch {
	case len(trial.Waiting) > 0:
	case shortfall(trial.Workers) < shortfall(workers):
		return fmt.Sprintf("it has %d workers, and can have %d", len(workers), len(trial.Workers))
	case shortfall(trial.Workers) == shortfall(workers) && crowding(trial.Workers) < crowding(workers):
		return fmt.Sprintf("%d of its workers share a machine, and can spread", crowding(workers))
	}
	s.release(trial.Workers)
	return ""
}

// crowding is the most workers on one machine.
func crowding(workers []Worker) int {
	most, counts := 0, map[string]int{}
	for _, w := range workers {
		counts[w.Machine]++
		most = max(most, counts[w.Machine])
	}
	return most
}

func countTasks(workers []Worker) (count int) {
	for _, w := range workers {
		count += len(w.Tasks)
	}
	return count
}

func (j Job) tasks() (count int) {
	for _, c := range j.Components {
		count += c.Tasks
	}
	return count
}

func (j Job) executors() (count int) {
	for _, c := range j.Components {
		count += c.Executors
	}
	return count
}
