package observe

import (
	"cmp"
	"fmt"
	"slices"

	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/config"
	"rainband/daemon/internal/nimbus/api"
	"rainband/daemon/internal/topology"
)

const (
	// A task that acks nothing is stuck once its oldest tuple is stuckAfter seconds old.
	stuckAfter = 3
	// A checkpoint is overdue once it is overdueAfter seconds later than its interval.
	overdueAfter = 30
)

// examination gathers findings. This file looks for faults, and bottleneck.go for what sets the pace.
type examination struct {
	*Topology
	status *api.Status
	Diagnosis
}

func (e *examination) find(level Level, component, text, advice string) {
	e.Findings = append(e.Findings, Finding{level, component, text, advice})
}

func diagnose(top *Topology, status *api.Status) Diagnosis {
	e := &examination{Topology: top, status: status}
	e.checkWorkers()
	for i := range top.Components {
		c := &top.Components[i]
		e.checkRestarts(c)
		e.checkStuck(c)
		e.checkFailures(c)
	}
	e.checkCheckpoints()
	e.checkPace()
	rank := map[Level]int{Trouble: 0, Warning: 1, Healthy: 2}
	slices.SortStableFunc(e.Findings, func(a, b Finding) int { return rank[a.Level] - rank[b.Level] })
	e.Level = e.Findings[0].Level
	return e.Diagnosis
}

func (e *examination) troubled() bool {
	return slices.ContainsFunc(e.Findings, func(f Finding) bool { return f.Level == Trouble })
}

func (e *examination) seeErrors() string {
	return fmt.Sprintf("`rainband errors %s` has the details.", e.Name)
}

func (e *examination) checkWorkers() {
	if e.Status == "FAILED" {
		e.find(Trouble, "", "It has failed: "+gist(e.status.Problem), "Fix the cause, then run `rainband update`. "+e.seeErrors())
		return
	}
	for _, waiting := range e.status.Waiting {
		e.find(Trouble, waiting.Component, fmt.Sprintf("%s has nowhere to run: %s.", waiting.Component, waiting.Reason),
			"Start a supervisor that can take it.")
	}
	for _, w := range e.Workers {
		switch where := fmt.Sprintf("The worker on %s:%d", w.Host, w.Port); {
		case w.State == "unreachable":
			e.find(Trouble, "", where+" does not answer, so its tasks are missing from these figures.", "Check its machine and its supervisor.")
		case w.State == string(cluster.WorkerStarting) && w.Problem != "":
			e.find(Trouble, "", where+" is not up: "+gist(w.Problem), e.seeErrors())
		}
	}
}

func (e *examination) checkRestarts(c *Component) {
	down := 0
	for i := range c.Tasks {
		if task := &c.Tasks[i]; task.Running == 0 && task.Total.Errors > 0 {
			down++
		}
	}
	switch {
	case down > 0 && e.status.Phase != cluster.Stopping:
		e.find(Trouble, c.ID, fmt.Sprintf("%s is down in %d of %s: %s", c.ID, down, counted(len(c.Tasks), "task"), gist(c.LastError)), e.seeErrors())
	case c.recent.Restarts > 0:
		e.find(Warning, c.ID, fmt.Sprintf("%s has just had %s: %s", c.ID, counted(c.recent.Restarts, "restart"), gist(c.LastError)), e.seeErrors())
	}
}

// checkStuck names the task that has held a tuple longest, if it neither acks nor waits for a receiver.
func (e *examination) checkStuck(c *Component) {
	stuck := slices.DeleteFunc(slices.Clone(c.Tasks), func(task Task) bool {
		return task.Oldest < stuckAfter || task.recent.Acked > 0 || task.Blocked > mostOfTheTime
	})
	if len(stuck) == 0 {
		return
	}
	task := slices.MaxFunc(stuck, func(a, b Task) int { return cmp.Compare(a.Oldest, b.Oldest) })
	text := fmt.Sprintf("%s (task %d) is stuck: it holds %s and has acked none in the last %s. Its oldest tuple is %s old.",
		c.ID, task.ID, counted(task.Pending, "tuple"), Seconds(task.recent.Elapsed), Seconds(task.Oldest))
	if len(stuck) > 1 {
		text += fmt.Sprintf(" In all, %d of its tasks are stuck.", len(stuck))
	}
	advice := "It is alive, so make sure that its code acks or fails every tuple. If it gathers them on purpose, flush on a tick."
	if task.Busy > mostOfTheTime {
		advice = "Its code has not returned. Look for a call without a timeout, or a loop that does not end."
	}
	e.find(Trouble, c.ID, text, advice)
}

func (e *examination) checkFailures(c *Component) {
	switch recent := &c.recent; {
	case c.IsSpout() || recent.Failed == 0:
	case recent.Acked == 0:
		e.find(Trouble, c.ID, fmt.Sprintf("%s fails every tuple: %s", c.ID, gist(c.LastError)), e.seeErrors())
	default:
		e.find(Warning, c.ID, fmt.Sprintf("%s failed %s of its last %s: %s",
			c.ID, Amount(float64(recent.Failed)), counted(recent.Acked+recent.Failed, "tuple"), gist(c.LastError)), e.seeErrors())
	}
	if c.Total.DeadLettered > 0 {
		e.find(Warning, c.ID, fmt.Sprintf("%s has dead-lettered %s.", c.ID, counted(c.Total.DeadLettered, "record")),
			fmt.Sprintf("`rainband dead-letters %s` shows those that are left, and can replay them.", e.Name))
	}
}

func (e *examination) checkCheckpoints() {
	top := e.status.Definition
	if top.Guarantee != topology.ExactlyOnce || e.Ended {
		return
	}
	limit := config.CheckpointInterval.Get(top.Config).Seconds() + overdueAfter
	for i := range e.Components {
		if age := e.Components[i].CheckpointAge; age != nil && *age > limit {
			e.find(Trouble, "", fmt.Sprintf("No checkpoint has committed for %s, so sinks publish nothing.", Seconds(*age)),
				fmt.Sprintf("Unless a bolt is stuck, check the store; `rainband logs %s` has its errors.", e.Name))
			return
		}
	}
}
