package supervisor

import (
	"fmt"
	"log/slog"
	"slices"
	"time"

	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/config"
	"rainband/daemon/internal/supervisor/logs"
	"rainband/daemon/internal/supervisor/slot"
	"rainband/daemon/internal/supervisor/workerproc"
	"rainband/daemon/internal/worker"
)

// tenant is what a supervisor knows of one worker, through all the lives of its process.
type tenant struct {
	worker cluster.Worker
	// assignment is the newest that named the worker, and assigned says whether the current one does.
	assignment *cluster.Assignment
	assigned   bool
	log        *slog.Logger

	process *workerproc.Process // nil between lives
	// tasks is what has been counted of this life's tasks. It is nil until the process has been heard from.
	tasks map[int]counted

	// keepsTotals names the first bolt that was seen to hold totals in memory.
	keepsTotals string

	failures int
	problem  string
	errors   []cluster.Error // replaced and never changed, since the publisher reads it
	faults   int             // how many errors there have been

	publisher *publisher
}

type counted struct{ restarts, errors uint64 }

func (s *supervisor) admit(w cluster.Worker, assignment *cluster.Assignment) *tenant {
	if s.tenants[w.ID] == nil {
		log := s.Log.With("topology", assignment.Version.Topology.Name, "port", w.Port)
		s.tenants[w.ID] = &tenant{worker: w, assignment: assignment, log: log}
	}
	return s.tenants[w.ID]
}

func (t *tenant) assign(assignment *cluster.Assignment) {
	if t.process != nil && assignment != t.assignment {
		t.process.Assign(assignment)
	}
	t.assignment, t.assigned = assignment, true
}

func (t *tenant) begin(process *workerproc.Process) { t.process, t.tasks = process, nil }

// stopGrace allows the slowest child every step of its stop: the end of its stdin, SIGTERM and SIGKILL.
func (t *tenant) stopGrace() time.Duration {
	top := t.assignment.Version.Topology
	var longest time.Duration
	for _, c := range top.Components {
		longest = max(longest, config.StopGrace.Get(top.ConfigOf(c)))
	}
	return 3*longest + time.Second
}

// note takes in the restarts and errors that are new in a status.
func (t *tenant) note(status *worker.Status) {
	if t.tasks == nil {
		t.tasks = map[int]counted{}
	}
	for i := range status.Tasks {
		task := &status.Tasks[i]
		if task.KeepsTotals && t.keepsTotals == "" {
			t.keepsTotals = task.Component
		}
		before := t.tasks[task.Task]
		t.tasks[task.Task] = counted{task.Restarts, task.ErrorCount}
		t.failures += int(task.Restarts - before.restarts)
		fresh := task.Errors[len(task.Errors)-int(min(task.ErrorCount-before.errors, uint64(len(task.Errors)))):]
		for _, fault := range fresh {
			t.addError(cluster.Error{Time: fault.Time, Component: task.Component, Task: task.Task, Message: fault.Message})
		}
		if restarting := task.Restarts > before.restarts || !task.Running && len(fresh) > 0; restarting && len(task.Errors) > 0 {
			t.problem = fmt.Sprintf("%s (task %d): %s", task.Component, task.Task, task.Errors[len(task.Errors)-1].Message)
		}
	}
}

// fail records a fault of the worker itself.
func (t *tenant) fail(problem string) {
	t.failures++
	t.problem = problem
	t.addError(cluster.Error{Time: time.Now(), Message: problem})
}

func (t *tenant) addError(fault cluster.Error) {
	fault.Host, fault.Port, fault.Message = t.worker.Host, t.worker.Port, logs.Shorten(fault.Message, cluster.MaxErrorBytes)
	t.errors = mergeErrors(t.errors, []cluster.Error{fault})
	t.faults++
}

// mergeErrors returns the newest errors of two lists, oldest first, with none twice.
func mergeErrors(some, others []cluster.Error) []cluster.Error {
	all := slices.Concat(some, others)
	slices.SortStableFunc(all, func(a, b cluster.Error) int { return a.Time.Compare(b.Time) })
	all = slices.CompactFunc(all, func(a, b cluster.Error) bool {
		return a.Time.Equal(b.Time) && a.Task == b.Task && a.Message == b.Message
	})
	return all[max(len(all)-cluster.MaxWorkerErrors, 0):]
}

// beat describes the worker, given its port's slot.
func (t *tenant) beat(held slot.Slot) cluster.Beat {
	beat := cluster.Beat{
		TopologyID: t.assignment.TopologyID, State: cluster.WorkerStarting, KeepsTotals: t.keepsTotals,
		Failures: t.failures, Problem: logs.Shorten(t.problem, cluster.MaxErrorBytes),
	}
	if t.process != nil {
		beat.PID = t.process.PID
	}
	switch mine := held.Worker == t.worker.ID; {
	case !mine && t.assignment.Phase == cluster.Stopping:
		beat.State = cluster.WorkerStopped
	case mine && held.State == slot.Failed:
		beat.State = cluster.WorkerFailed
	case mine && held.State == slot.Ready:
		beat.State = cluster.WorkerReady
	}
	return beat
}
