package nimbus

import (
	"cmp"
	"errors"
	"maps"
	"net/http"
	"slices"
	"time"

	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/config"
	"rainband/daemon/internal/nimbus/api"
	"rainband/daemon/internal/nimbus/lifecycle"
	"rainband/daemon/internal/worker"
	"rainband/daemon/internal/worker/meter"
)

func (n *Nimbus) describeCluster(m *monitor, r *http.Request) (any, error) {
	nimbuses, err := cluster.Nimbuses.All(r.Context(), n.store)
	if err != nil {
		return nil, err
	}
	nimbuses[n.self.ID] = &n.self
	view, used := m.view(), map[string]int{}
	for _, state := range view.states {
		for _, w := range state.Assignment.Workers {
			used[w.Supervisor]++
		}
	}
	described := api.Cluster{Supervisors: []api.Supervisor{}}
	for id, nimbus := range nimbuses {
		described.Nimbuses = append(described.Nimbuses, api.Nimbus{Nimbus: *nimbus, Leader: id == n.self.ID})
	}
	for id, supervisor := range view.supervisors {
		labelled := api.Supervisor{Supervisor: *supervisor, UsedSlots: used[id]}
		labelled.Labels = labelsOf(supervisor)
		described.Supervisors = append(described.Supervisors, labelled)
	}
	slices.SortFunc(described.Nimbuses, func(a, b api.Nimbus) int { return cmp.Compare(a.Address, b.Address) })
	slices.SortFunc(described.Supervisors, func(a, b api.Supervisor) int { return cmp.Compare(a.Address, b.Address) })
	return described, nil
}

func (n *Nimbus) describeConfig(*monitor, *http.Request) (any, error) {
	return config.Masked(config.Merge(config.Defaults(), n.options.Config)), nil
}

func describeTopologyConfig(m *monitor, r *http.Request) (any, error) {
	state, err := m.view().named(r)
	if err != nil {
		return nil, err
	}
	return config.Masked(config.Merge(config.Defaults().ForTopology(), state.Assignment.Version.Topology.Config)), nil
}

func listTopologies(m *monitor, _ *http.Request) (any, error) {
	states, summaries := m.view().states, []api.Summary{}
	for _, name := range slices.Sorted(maps.Keys(states)) {
		summaries = append(summaries, summarise(states[name]))
	}
	return summaries, nil
}

func summarise(state lifecycle.State) api.Summary {
	summary := api.Summary{
		Name: state.Name(), ID: state.Topology.ID, Status: state.Status(), Version: state.Assignment.Version.Number,
		NumWorkers: len(state.Assignment.Workers), UptimeSecs: int64(time.Since(state.Topology.Submitted).Seconds()),
	}
	for _, c := range state.Assignment.Version.Topology.Components {
		summary.NumTasks += c.Tasks
	}
	return summary
}

func describeTopology(m *monitor, r *http.Request) (any, error) {
	view := m.view()
	state, err := view.named(r)
	if err != nil {
		return nil, err
	}
	assignment, reports := state.Assignment, m.reports(r.Context(), state)
	status := api.Status{
		Summary: summarise(state), Generation: assignment.Generation, Phase: assignment.Phase, Bundle: assignment.Version.Bundle,
		Ended:   assignment.Phase == cluster.Running && len(state.Waiting) == 0 && activityOf(state, reports).quiet,
		Problem: state.Topology.Outcome.Error, Waiting: state.Waiting, Store: describeStore(state),
		Components: describeComponents(assignment, reports), Workers: []api.Worker{},
		Definition: assignment.Version.Topology.Masked(), LogLevels: meter.InForce(assignment.LogLevels),
	}
	for _, w := range assignment.Workers {
		beat := cmp.Or(view.beats[w.ID], &cluster.Beat{State: cluster.WorkerStarting})
		report, answered := reports[w.ID]
		described := api.Worker{
			Worker: w, State: string(beat.State), PID: cmp.Or(report.PID, beat.PID), Failures: beat.Failures, Problem: beat.Problem,
			DataDir: report.DataDir, Report: report.Status,
		}
		if view.supervisors[w.Supervisor] == nil || !answered && beat.State == cluster.WorkerReady {
			described.State = "unreachable"
		}
		status.Workers = append(status.Workers, described)
	}
	return status, nil
}

func describeComponents(assignment cluster.Assignment, reports map[string]cluster.Report) (components []api.Component) {
	tasks := map[string][]worker.TaskStatus{}
	for _, w := range assignment.Workers {
		for _, task := range cmp.Or(reports[w.ID].Status, &worker.Status{}).Tasks {
			tasks[task.Component] = append(tasks[task.Component], task)
		}
	}
	for _, c := range assignment.Version.Topology.Components {
		sum := api.Component{ID: c.ID, Role: string(c.Role), Executors: c.Parallelism, Tasks: c.Tasks, Pinned: assignment.Version.Sticky[c.ID]}
		for _, task := range tasks[c.ID] {
			addTask(&sum, task)
		}
		components = append(components, sum)
	}
	return components
}

func addTask(sum *api.Component, task worker.TaskStatus) {
	if task.Running {
		sum.Running++
	}
	sum.Emitted += task.Emitted
	sum.Acked += task.Acked
	sum.Failed += task.Failed
	sum.Replayed += task.Replayed
	sum.DeadLettered += task.DeadLettered
	sum.Restarts += task.Restarts
	sum.Errors += task.ErrorCount
	sum.Queued += task.Queued
	sum.Pending += task.Pending
}

func listErrors(m *monitor, r *http.Request) (any, error) {
	state, err := m.view().named(r)
	if err != nil {
		return nil, err
	}
	workers, err := cluster.Errors.Keys(r.Context(), m.ledger.store)
	if err != nil {
		return nil, err
	}
	all := []cluster.Error{}
	for _, id := range workers {
		if topology, _ := lifecycle.Origin(id); topology != state.Topology.ID {
			continue
		}
		record, err := cluster.Errors.Get(r.Context(), m.ledger.store, id)
		if err == nil {
			all = append(all, record.Errors...)
		} else if !errors.Is(err, cluster.ErrNotFound) {
			return nil, err
		}
	}
	slices.SortStableFunc(all, func(a, b cluster.Error) int { return a.Time.Compare(b.Time) })
	return all, nil
}
