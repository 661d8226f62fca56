package lifecycle

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/config"
	"rainband/daemon/internal/nimbus/scheduler"
	"rainband/daemon/internal/topology"
)

// Job describes the topology to the scheduler.
func (s State) Job() scheduler.Job {
	phase := s.Assignment.Phase
	job := s.job(s.Assignment.Version, s.Assignment.Workers, s.keeperTask())
	if s.unplaced() {
		job = s.job(s.Assignment.Version, s.former, s.keeperTask())
		job.Reshape = true
	}
	job.Hold = phase == cluster.Draining || phase == cluster.Stopping
	return job
}

// unplaced says that the generation has yet to get its first workers.
func (s State) unplaced() bool {
	return s.Assignment.Phase == cluster.Starting && len(s.Assignment.Workers) == 0
}

// JobAfter describes the topology as it would be once it had stopped to make way for a version.
func (s State) JobAfter(version cluster.Version) scheduler.Job {
	if !s.Topology.Home.Lasting {
		s.Topology.Home.Machine = ""
	}
	job := s.job(version, s.Assignment.Workers, s.chooseKeeper(version))
	job.Reshape = true
	return job
}

func (s State) job(version cluster.Version, workers []cluster.Worker, keeper int) scheduler.Job {
	job := scheduler.Job{Workers: config.Workers.Get(version.Topology.Config)}
	for _, c := range version.Topology.Components {
		component := scheduler.Component{
			ID: c.ID, FirstTask: c.FirstTask, Tasks: c.Tasks, Executors: c.Parallelism, Placement: c.Placement,
		}
		if version.Sticky[c.ID] != "" {
			component.Pins = s.Topology.Pins[pinKey(c)]
		}
		if machine := s.fileMachine(version); machine != "" && c.FirstTask == keeper {
			pinKeeper(&component, machine)
		}
		job.Components = append(job.Components, component)
	}
	for _, w := range workers {
		job.Current = append(job.Current, scheduler.Worker{Slot: slotOf(w), Tasks: w.Tasks})
	}
	return job
}

func slotOf(w cluster.Worker) scheduler.Slot {
	return scheduler.Slot{Machine: w.Supervisor, Port: w.Port}
}

// pinKey includes the placement, so that changing it is the way to move a sticky component, and the
// old pins are still there if that update has to go back.
func pinKey(c *topology.Component) string { return fmt.Sprintf("%s %q", c.ID, c.Placement) }

func (s State) usesPins(key string) bool {
	version := s.Assignment.Version
	return slices.ContainsFunc(version.Topology.Components, func(c *topology.Component) bool {
		return version.Sticky[c.ID] != "" && pinKey(c) == key
	})
}

// Place adopts the scheduler's plan for [State.Job]. A worker keeps its id only if nothing about it changes.
func (s State) Place(plan scheduler.Result, supervisors map[string]*cluster.Supervisor, facts Facts) State {
	if s.mustLeaveHome(plan) { // The next pass plans without the pin.
		s.Topology.Home.Machine = ""
		return s
	}
	keeper := s.keeperTask()
	present := make(map[scheduler.Slot]cluster.Worker, len(s.Assignment.Workers))
	for _, w := range s.Assignment.Workers {
		present[slotOf(w)] = w
	}
	var workers, fresh []cluster.Worker
	for _, planned := range plan.Workers {
		w, supervisor := present[planned.Slot], supervisors[planned.Machine]
		if supervisor != nil && (w.Host != supervisor.Host || !slices.Equal(w.Tasks, planned.Tasks)) {
			s.Topology.LastWorker++
			w = cluster.Worker{
				ID:         fmt.Sprintf("%s-g%dw%d", s.Topology.ID, s.Assignment.Generation, s.Topology.LastWorker),
				Supervisor: planned.Machine, Host: supervisor.Host, Port: planned.Port, Tasks: planned.Tasks,
			}
			fresh = append(fresh, w)
		}
		workers = append(workers, w)
	}
	if loss := s.totalsLost(workers, facts); loss != "" {
		return s.fail(loss)
	}
	s.Assignment.Workers, s.Waiting, s.former = workers, plan.Waiting, nil
	if len(fresh) == 0 {
		return s
	}
	if s.Assignment.Phase == cluster.Starting {
		s.Topology.Started = facts.Now
	}
	return s.remember(fresh).house(fresh, keeper, facts.Now)
}

// totalsLost says whose totals would go if only these workers went on. Wrong totals are worse than none.
func (s State) totalsLost(next []cluster.Worker, facts Facts) string {
	if s.Assignment.Version.Topology.Guarantee == topology.ExactlyOnce {
		return "" // The workers roll back, and fail only if the last checkpoint came after a bolt began its totals.
	}
	for _, w := range s.Assignment.Workers {
		beat := facts.Beats[w.ID]
		if s.Assignment.Phase != cluster.Running || beat == nil || beat.KeepsTotals == "" {
			continue
		}
		if !slices.ContainsFunc(next, func(kept cluster.Worker) bool { return kept.ID == w.ID }) {
			return fmt.Sprintf("a machine or slot was lost, so the worker on %s:%d had to be replaced without a drain, "+
				"and the totals that %s kept there for `finish` are gone", w.Host, w.Port, beat.KeepsTotals)
		}
	}
	return ""
}

// remember notes the machines of new workers, and pins their sticky tasks to them.
func (s State) remember(workers []cluster.Worker) State {
	machines, byTask := slices.Clone(s.Topology.Machines), map[int]string{}
	for _, w := range workers {
		machines = append(machines, w.Supervisor)
		for _, task := range w.Tasks {
			byTask[task] = w.Supervisor
		}
	}
	slices.Sort(machines)
	all := map[string]map[int]string{}
	maps.Copy(all, s.Topology.Pins)
	for _, c := range s.Assignment.Version.Topology.Components {
		if s.Assignment.Version.Sticky[c.ID] == "" {
			continue
		}
		pins := map[int]string{}
		maps.Copy(pins, all[pinKey(c)])
		for index := range c.Tasks {
			if machine, placed := byTask[c.FirstTask+index]; placed {
				pins[index] = machine
			}
		}
		all[pinKey(c)] = pins
	}
	s.Topology.Machines, s.Topology.Pins = slices.Compact(machines), all
	return s
}

var workerID = regexp.MustCompile(`^(.+)-g(\d+)w\d+$`)

// Origin reads a worker's topology and generation from its id. Both are zero if it is not a worker's id.
func Origin(worker string) (topologyID string, generation int) {
	parts := workerID.FindStringSubmatch(worker)
	if parts == nil {
		return "", 0
	}
	generation, _ = strconv.Atoi(parts[2])
	return parts[1], generation
}
