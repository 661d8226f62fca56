package lifecycle

import (
	"maps"
	"slices"
	"time"

	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/nimbus/scheduler"
	"rainband/daemon/internal/topology"
)

// This file places the keeper. With SQLite it is pinned to the machine that has the file. If that holds only
// positions, whose loss means no more than reading input again, the pin lasts only while it can be met.

// fileMachine is the supervisor that a version's keeper must be on, if there is one.
func (s State) fileMachine(version cluster.Version) string {
	if storeURL(version) != "" {
		return ""
	}
	return s.Topology.Home.Machine
}

// chooseKeeper prefers a component that can be on the file's machine, and then the one that saves most.
func (s State) chooseKeeper(version cluster.Version) int {
	machine := s.fileMachine(version)
	cost := func(c *topology.Component) (cost int) {
		sticky := version.Sticky[c.ID] != ""
		pin := s.Topology.Pins[pinKey(c)][0]
		for _, drawback := range []bool{ // the gravest first
			machine != "" && sticky && pin != "" && pin != machine,
			machine != "" && len(c.Placement) > 0 && pinKey(c) != s.Topology.Home.Host,
			!sticky || c.Role != topology.Spout, // a position belongs with its spool
			!c.Stateful(),
			c.Role != topology.Spout,
		} {
			if cost *= 2; drawback {
				cost++
			}
		}
		return cost
	}
	return slices.MinFunc(version.Topology.Components, func(a, b *topology.Component) int { return cost(a) - cost(b) }).FirstTask
}

// pinKeeper keeps a component's first executor on a machine.
func pinKeeper(c *scheduler.Component, machine string) {
	if pin := c.Pins[0]; pin != "" && pin != machine { // It has files in two places, so it waits, and the reason names both.
		c.Placement = map[string]string{"supervisor": machine}
		return
	}
	pins := map[int]string{}
	for index := range (c.Tasks + c.Executors - 1) / c.Executors {
		pins[index] = machine
	}
	maps.Copy(pins, c.Pins)
	c.Pins = pins
}

// mustLeaveHome says that the keeper waits for a machine that is not worth waiting for.
func (s State) mustLeaveHome(plan scheduler.Result) bool {
	keeper := s.keeperTask()
	return !s.Topology.Home.Lasting && s.fileMachine(s.Assignment.Version) != "" &&
		slices.ContainsFunc(plan.Waiting, func(waiting scheduler.Waiting) bool { return slices.Contains(waiting.Tasks, keeper) })
}

// keeperTask is chosen once for a generation.
func (s State) keeperTask() int {
	if s.unplaced() {
		return s.chooseKeeper(s.Assignment.Version)
	}
	return s.Assignment.Keeper.Task
}

// house notes where new workers keep data, and ranks the keeper if it is one of them.
func (s State) house(fresh []cluster.Worker, keeper int, now time.Time) State {
	version, home := s.Assignment.Version, &s.Topology.Home
	with := func(machines []string, machine string) []string {
		return slices.Compact(slices.Sorted(slices.Values(append(slices.Clip(machines), machine))))
	}
	for _, w := range fresh {
		if home.Machines = with(home.Machines, w.Supervisor); storeURL(version) == "" {
			home.Files = with(home.Files, w.Supervisor)
		}
		if !slices.Contains(w.Tasks, keeper) {
			continue
		}
		home.Rank = NextRank(*home, now)
		s.Assignment.Keeper = cluster.Keeper{Task: keeper, Rank: home.Rank, Exists: home.Lasting, Purged: home.Purged}
		if storeURL(version) == "" {
			at := slices.IndexFunc(version.Topology.Components, func(c *topology.Component) bool { return c.FirstTask == keeper })
			home.Machine, home.Host = w.Supervisor, pinKey(version.Topology.Components[at])
		}
	}
	return s
}
