package lifecycle

import (
	"slices"
	"testing"

	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/config"
	"rainband/daemon/internal/topology"
)

func stateful(v *cluster.Version) *cluster.Version {
	v.Topology.Component("out").State = &topology.State{}
	return v
}

func (s *story) keeperMachine() string {
	for _, w := range s.Assignment.Workers {
		if slices.Contains(w.Tasks, s.Assignment.Keeper.Task) {
			return w.Supervisor
		}
	}
	return ""
}

func TestTheKeeperWaitsOnlyForAFileWithLastingData(t *testing.T) {
	inPostgres := stateful(version(1, "old"))
	config.StoreURL.Set(inPostgres.Topology.Config, "${env:STORE}")
	fromTheEnd := version(1, "old")
	fromTheEnd.NeedsPositions = true
	for name, c := range map[string]struct {
		version *cluster.Version
		waits   bool
	}{
		"state in SQLite": {stateful(version(1, "old")), true}, "state in PostgreSQL": {inPostgres, false},
		"no state": {version(1, "old"), false}, "a spout that starts at the end": {fromTheEnd, true},
	} {
		t.Run(name, func(t *testing.T) {
			s := submitted(t, c.version).beat(cluster.WorkerReady, 0)
			home, rank := s.keeperMachine(), s.Assignment.Keeper.Rank
			delete(s.live, home)
			if waits := s.after(0).keeperMachine() == ""; waits != c.waits {
				t.Fatalf("the keeper is on %q", s.keeperMachine())
			}
			s.join(home)
			if back := s.after(0).keeperMachine() == home; back != c.waits || s.Assignment.Keeper.Rank <= rank {
				t.Errorf("the keeper went from %s and rank %d to %s and %+v", home, rank, s.keeperMachine(), s.Assignment.Keeper)
			}
		})
	}
}

func TestAnotherComponentKeepsTheFileWhenItsHostIsPlacedElsewhere(t *testing.T) {
	s := submitted(t, stateful(version(1, "old"))).beat(cluster.WorkerReady, 0)
	home, next := s.keeperMachine(), stateful(version(2, "new"))
	s.join("c")
	next.Topology.Component("out").Placement = map[string]string{"host": "c"}
	s.replace(cluster.Update, next).want("UPDATING, starting version 2")
	if s.keeperMachine() != home || s.Assignment.Keeper.Task != 1 || !s.Assignment.Keeper.Exists {
		t.Errorf("the file is on %s, and the keeper %+v on %s", home, s.Assignment.Keeper, s.keeperMachine())
	}
}

func TestUnderExactlyOnceTheWorkersJudgeLostTotals(t *testing.T) {
	first := version(1, "old")
	first.Topology.Guarantee = topology.ExactlyOnce
	s := submitted(t, first).beat(cluster.WorkerReady, 0)
	lost := s.Assignment.Workers[1]
	s.facts.Beats[lost.ID].KeepsTotals = "out"
	delete(s.live, lost.Supervisor)
	s.after(0).want("ACTIVE, running version 1")
}
