package lifecycle

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/config"
	"rainband/daemon/internal/nimbus/scheduler"
	"rainband/daemon/internal/topology"
)

// story drives one topology as the monitor does, with beats and time under the test's control.
type story struct {
	*testing.T
	State
	facts Facts
	live  map[string]*cluster.Supervisor
}

func version(number int, bundle string) *cluster.Version {
	return &cluster.Version{Number: number, Bundle: bundle, Topology: &topology.Topology{
		Name: "t", Config: config.Values{"topology.workers": 2},
		Components: []*topology.Component{
			{ID: "in", FirstTask: 1, Tasks: 1, Parallelism: 1}, {ID: "out", FirstTask: 2, Tasks: 1, Parallelism: 1},
		},
	}}
}

func submitted(t *testing.T, first *cluster.Version) *story {
	s := &story{T: t, live: map[string]*cluster.Supervisor{}}
	s.facts = Facts{
		Now: time.Unix(1000, 0), Beats: map[string]*cluster.Beat{}, Gone: func(id string) bool { return s.live[id] == nil },
		Limits: Limits{Launch: time.Minute, Placement: 20 * time.Second, Probation: 2 * time.Second},
	}
	s.join("a")
	s.join("b")
	s.State = New("submit", "x", *first, true, s.facts.Now)
	return s.after(0)
}

func running(t *testing.T) *story {
	return submitted(t, version(1, "old")).beat(cluster.WorkerReady, 0).want("ACTIVE, running version 1")
}

func (s *story) join(id string) {
	s.live[id] = &cluster.Supervisor{ID: id, Host: id, Slots: []int{1, 2}}
}

// after lets time pass, and makes passes until nothing changes. It checks that no pass alters the state before it.
func (s *story) after(elapsed time.Duration) *story {
	s.Helper()
	s.facts.Now = s.facts.Now.Add(elapsed)
	var machines []scheduler.Machine
	for id, supervisor := range s.live {
		machines = append(machines, scheduler.Machine{ID: id, Slots: supervisor.Slots, Labels: map[string]string{"host": id}})
	}
	spell := func(state State) string {
		text, _ := json.Marshal(state)
		return string(text)
	}
	for before := ""; before != spell(s.State) && !s.Removed; {
		old := s.State
		before = spell(old)
		s.State, _ = s.Advance(s.facts)
		s.State = s.Place(scheduler.Plan(machines, []scheduler.Job{s.Job()})[0], s.live, s.facts)
		if spell(old) != before {
			s.Fatalf("a pass changed\n%s\ninto\n%s", before, spell(old))
		}
	}
	return s
}

func (s *story) beat(state cluster.WorkerState, failures int) *story {
	for _, w := range s.Assignment.Workers {
		s.facts.Beats[w.ID] = &cluster.Beat{State: state, Failures: failures, Problem: "boom"}
	}
	return s.after(0)
}

func (s *story) begin(kind cluster.ChangeKind, next *cluster.Version) *story {
	s.Helper()
	var err error
	if s.State, err = s.Begin(cluster.Change{ID: string(kind), Kind: kind, Next: next, Wait: time.Second}); err != nil {
		s.Fatal(err)
	}
	return s.after(0)
}

// replace takes a change as far as the start of its generation.
func (s *story) replace(kind cluster.ChangeKind, next *cluster.Version) *story {
	s.State = s.begin(kind, next).EndDrain(true)
	return s.beat(cluster.WorkerStopped, 0)
}

func (s *story) want(condition string) *story {
	s.Helper()
	if got := s.Status() + ", " + s.Stage(); got != condition {
		s.Fatalf("the topology is %s, want %s", got, condition)
	}
	return s
}

func (s *story) wantOutcome(id string, parts ...string) {
	s.Helper()
	outcome := s.Topology.Outcome
	missing := slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(outcome.Error+outcome.Note, part) })
	if outcome.ID != id || s.Topology.Change != nil || missing || len(parts) == 0 && outcome.Error+outcome.Note != "" {
		s.Fatalf("the outcome is %+v, want that of %s with %q", outcome, id, parts)
	}
}

func (s *story) wantWorkers(want string) {
	s.Helper()
	var got []string
	for _, w := range s.Assignment.Workers {
		got = append(got, fmt.Sprint(w.ID, "@", w.Supervisor, w.Tasks))
	}
	if strings.Join(got, " ") != want {
		s.Fatalf("the workers are %s, want %s", got, want)
	}
}

func TestSpoutsStartOnceEveryWorkerIsReady(t *testing.T) {
	s := submitted(t, version(1, "old"))
	s.facts.Beats[s.Assignment.Workers[0].ID] = &cluster.Beat{State: cluster.WorkerReady}
	s.after(time.Second).want("STARTING, starting version 1")
	s.beat(cluster.WorkerReady, 1).want("ACTIVE, running version 1").wantOutcome("submit")
	if id, generation := Origin(s.Assignment.Workers[0].ID); id != s.Topology.ID || generation != 1 {
		t.Errorf("the worker is of %s, generation %d", id, generation)
	}
}

func TestASubmitThatDoesNotStartFails(t *testing.T) {
	for name, trouble := range map[string]func(*story){
		"fatal":    func(s *story) { s.beat(cluster.WorkerFailed, 0) },
		"crashing": func(s *story) { s.beat(cluster.WorkerStarting, 2).beat(cluster.WorkerStopped, 2) },
		"stuck":    func(s *story) { s.beat(cluster.WorkerStarting, 0).after(time.Minute).beat(cluster.WorkerStopped, 0) },
	} {
		t.Run(name, func(t *testing.T) {
			s := submitted(t, version(1, "old"))
			trouble(s)
			s.want("FAILED, stopping version 1").wantOutcome("submit", "t did not start", "boom")
			s.wantWorkers("")
		})
	}
}

func TestASubmitWaitsForSlotsWithoutLimit(t *testing.T) {
	s := submitted(t, version(1, "old"))
	clear(s.live)
	s.after(0).after(time.Hour).want("WAITING, starting version 1")
	s.join("c")
	s.after(0).after(59*time.Second).beat(cluster.WorkerReady, 0).wantOutcome("submit")
}

func TestKillDrainsThenStopsThenRemoves(t *testing.T) {
	s := running(t).begin(cluster.Kill, nil).want("KILLED, draining version 1")
	if _, err := s.Begin(cluster.Change{Kind: cluster.Update}); err == nil {
		t.Error("an update displaced a kill")
	}
	s.State = s.EndDrain(false)
	if s.after(time.Hour).want("KILLED, stopping version 1").Removed {
		t.Fatal("it was removed while its workers ran")
	}
	delete(s.live, "b")
	s.facts.Beats[s.Assignment.Workers[0].ID] = &cluster.Beat{State: cluster.WorkerStopped}
	if s.after(0).wantOutcome("kill", "had not drained"); !s.Removed {
		t.Error("it was not removed")
	}
}

func TestARebalanceNeedsNoProbation(t *testing.T) {
	single := version(1, "old")
	single.Topology.Config["topology.workers"] = 1
	s := running(t).replace(cluster.Rebalance, single).want("REBALANCING, starting version 1")
	s.beat(cluster.WorkerReady, 0).want("ACTIVE, running version 1").wantWorkers("t-x-g2w3@a[1 2]")
}

func TestAnUpdateGetsInputAfterItsProbation(t *testing.T) {
	s := running(t).replace(cluster.Update, version(2, "new")).want("UPDATING, starting version 2")
	s.wantWorkers("t-x-g2w3@a[1] t-x-g2w4@b[2]")
	s.beat(cluster.WorkerReady, 0).after(time.Second).beat(cluster.WorkerReady, 1).after(time.Second).want("UPDATING, starting version 2")
	s.after(time.Second).want("ACTIVE, running version 2").wantOutcome("update")
}

func TestAnUpdateThatDoesNotStartGoesBack(t *testing.T) {
	s := running(t)
	s.Assignment.Active = false
	s.replace(cluster.Update, version(2, "new")).beat(cluster.WorkerReady, 0).beat(cluster.WorkerReady, 2)
	s.want("UPDATING, stopping version 2").beat(cluster.WorkerStopped, 2).want("UPDATING, going back to version 1")
	s.beat(cluster.WorkerReady, 0).want("INACTIVE, running version 1").wantOutcome("update", "version 2 of t did not start", "Version 1 is running")
	if s.Assignment.Version.Bundle != "old" || s.Assignment.Generation != 3 {
		t.Errorf("generation %d runs %s", s.Assignment.Generation, s.Assignment.Version.Bundle)
	}
}

func TestAVersionThatHasRunKeepsTrying(t *testing.T) {
	s := running(t).replace(cluster.Update, version(2, "new")).beat(cluster.WorkerFailed, 0).beat(cluster.WorkerStarting, 5)
	s.after(time.Hour).want("STARTING, starting version 1").wantOutcome("update", "did not start", "keeps trying")
	s.beat(cluster.WorkerReady, 9).want("ACTIVE, running version 1")
}

func TestAFatalFaultFailsARunningTopologyUntilItIsUpdated(t *testing.T) {
	s := running(t).beat(cluster.WorkerFailed, 0).want("FAILED, stopping version 1")
	s.begin(cluster.Update, version(2, "new")).beat(cluster.WorkerReady, 0).after(2 * time.Second).want("ACTIVE, running version 2")
}

func TestOnlyADeadMachinesWorkerIsReplaced(t *testing.T) {
	s := running(t)
	delete(s.live, "b")
	s.after(0).want("ACTIVE, running version 1").wantWorkers("t-x-g1w1@a[1] t-x-g1w3@a[2]")
}

func TestLosingTotalsFailsTheTopology(t *testing.T) {
	s := running(t)
	movable := s.Movable(s.facts)
	s.facts.Beats[s.Assignment.Workers[1].ID].KeepsTotals = "out"
	if !movable || s.Movable(s.facts) {
		t.Error("totals are not what keeps it from being spread")
	}
	delete(s.live, "a")
	s.after(0).want("ACTIVE, running version 1")
	s.join("a")
	delete(s.live, "b")
	s.after(0).beat(cluster.WorkerStopped, 0).want("FAILED, stopping version 1").wantOutcome("", "the totals that out kept")
}

func TestAStickyTaskWaitsForItsMachineUntilItsPlacementChanges(t *testing.T) {
	sticky := func(number int, placement map[string]string) *cluster.Version {
		v := version(number, "any")
		v.Sticky, v.Topology.Components[1].Placement = map[string]string{"out": "it writes"}, placement
		return v
	}
	s := submitted(t, sticky(1, nil)).beat(cluster.WorkerReady, 0)
	delete(s.live, "b")
	s.after(time.Hour).want("WAITING, running version 1").wantWorkers("t-x-g1w1@a[1]")
	s.join("b")
	s.after(0).wantWorkers("t-x-g1w1@a[1] t-x-g1w3@b[2]")

	moved := sticky(2, map[string]string{"host": "a"})
	s.replace(cluster.Update, moved).beat(cluster.WorkerFailed, 0).beat(cluster.WorkerReady, 0)
	s.wantWorkers("t-x-g3w6@a[1] t-x-g3w7@b[2]")
	s.replace(cluster.Update, moved).beat(cluster.WorkerReady, 0).after(2 * time.Second)
	if pins := slices.Collect(maps.Values(s.Topology.Pins)); len(pins) != 1 || pins[0][0] != "a" {
		t.Errorf("the pins are %v", s.Topology.Pins)
	}
}
