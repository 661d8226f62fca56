// Package lifecycle is every rule for how a topology moves from one generation to the next.
//
//	Starting ──ready──▶ Running ──change──▶ Draining ──drained, or out of time──▶ Stopping
//	   │ ▲                 └──────────────────────fatal fault────────────────────▶ │ │
//	   │ └──────────────────────────── the next generation ────────────────────────┘ │
//	   └──does not start, or change──▶ Stopping                      removed, or failed
//
// A [State] is a value, and each method returns the next one without changing what the old one shares.
// There is no clock, store or goroutine here: the caller brings the facts, and saves the result before
// acting on it. One pass is [State.Advance], then [State.Job] through the scheduler, then [State.Place].
package lifecycle

import (
	"fmt"
	"regexp"
	"time"

	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/nimbus/scheduler"
)

// State is all that Nimbus knows of one topology. The two records are saved together.
type State struct {
	Topology   cluster.Topology
	Assignment cluster.Assignment
	// Removed says that the records are to be deleted.
	Removed bool
	// Waiting is the tasks that the last plan could not place.
	Waiting []scheduler.Waiting

	// former is the workers of the generation that has just stopped, until the next is placed.
	former []cluster.Worker
	// steady is when every worker was first seen ready with this many failures.
	steady struct {
		since    time.Time
		failures int
	}
}

var unsafeInID = regexp.MustCompile(`[^\w-]+`)

// New returns a topology that has just been submitted. unique makes its id so.
func New(changeID, unique string, version cluster.Version, active bool, now time.Time) State {
	id := fmt.Sprintf("%.40s-%s", unsafeInID.ReplaceAllString(version.Topology.Name, "_"), unique)
	version.Number = 1
	return State{
		Topology: cluster.Topology{
			ID: id, Submitted: now, Started: now, Change: &cluster.Change{ID: changeID, Kind: cluster.Submit},
		},
		Assignment: cluster.Assignment{TopologyID: id, Generation: 1, Version: version, Phase: cluster.Starting, Active: active},
	}
}

// Name is the topology's name.
func (s State) Name() string { return s.Assignment.Version.Topology.Name }

// Knows says whether a change is in progress or was the last to end.
func (s State) Knows(changeID string) bool {
	return s.change().ID == changeID || s.Topology.Outcome.ID == changeID
}

// change returns a copy of the change in progress, which is zero if there is none.
func (s State) change() cluster.Change {
	if s.Topology.Change == nil {
		return cluster.Change{}
	}
	return *s.Topology.Change
}

// Begin starts an update, rebalance, spread or kill. A kill displaces any change, and the others displace
// only those that nobody could otherwise get out of, or that Nimbus began.
func (s State) Begin(change cluster.Change) (State, error) {
	switch present := s.change().Kind; {
	case change.Kind == cluster.Kill:
	case present == cluster.Kill:
		return s, fmt.Errorf("%s is being killed", s.Name())
	case present == cluster.Update || present == cluster.Rebalance:
		return s, fmt.Errorf("%s is in the middle of another %s; wait for it to end", s.Name(), present)
	}
	if change.Kind != cluster.Kill && change.Kind != cluster.Spread && s.Topology.Proven {
		change.Fallback = new(s.Assignment.Version)
	}
	s.Topology.Change, s.Topology.Failure = &change, ""
	switch s.Assignment.Phase {
	case cluster.Running, cluster.Draining:
		s.Assignment.Phase = cluster.Draining
	case cluster.Starting, cluster.Stopping:
		s.Assignment.Phase = cluster.Stopping // no spout has emitted
	}
	return s, nil
}

// EndDrain moves on from Draining. drained is false if the wait ran out first.
func (s State) EndDrain(drained bool) State {
	if change := s.change(); !drained {
		change.Note = fmt.Sprintf("%s had not drained after a wait of %s, and was stopped as it was", s.Name(), change.Wait)
		s.Topology.Change = &change
	}
	s.Assignment.Phase = cluster.Stopping
	return s
}

// Status is one word for the topology's condition. Where Storm has the same condition, it is Storm's word.
func (s State) Status() string {
	switch kind := s.change().Kind; {
	case kind == cluster.Kill:
		return "KILLED"
	case kind == cluster.Fail || s.Topology.Failure != "":
		return "FAILED"
	case len(s.Waiting) > 0:
		return "WAITING"
	case kind == cluster.Update:
		return "UPDATING"
	case kind == cluster.Rebalance || kind == cluster.Spread:
		return "REBALANCING"
	case s.Assignment.Phase != cluster.Running:
		return "STARTING"
	case s.Assignment.Active:
		return "ACTIVE"
	}
	return "INACTIVE"
}

// Stage says what the present generation is doing.
func (s State) Stage() string {
	if s.change().Error != "" && s.Assignment.Phase == cluster.Starting {
		return fmt.Sprintf("going back to version %d", s.Assignment.Version.Number)
	}
	return fmt.Sprintf("%s version %d", s.Assignment.Phase, s.Assignment.Version.Number)
}
