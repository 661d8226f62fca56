package nimbus

import (
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/cluster/embedded"
	"rainband/daemon/internal/config"
	"rainband/daemon/internal/nimbus/api"
	"rainband/daemon/internal/nimbus/lifecycle"
	"rainband/daemon/internal/nimbus/scheduler"
	"rainband/daemon/internal/topology"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openStore(t testing.TB) *embedded.DB {
	db, err := embedded.Open(filepath.Join(t.TempDir(), "store"))
	check(t, err)
	t.Cleanup(func() { check(t, db.Close()) })
	return db
}

func newState(name string, tasks, workers int) lifecycle.State {
	top := &topology.Topology{Name: name, Config: config.Values{"topology.workers": workers}, Components: []*topology.Component{
		{ID: "c", FirstTask: 1, Tasks: tasks, Parallelism: tasks},
	}}
	return lifecycle.New("submit", cluster.RandomID(), cluster.Version{Topology: top}, true, time.Now())
}

func TestADeposedLeaderChangesNothing(t *testing.T) {
	db := openStore(t)
	first, second := db.Connect(), db.Connect()
	elect := func(store cluster.Store, id, wantLeader string) ledger {
		t.Helper()
		leader, fence, err := stand(t.Context(), store, &cluster.Nimbus{ID: id})
		if check(t, err); leader.ID != wantLeader {
			t.Fatalf("%s leads, want %s", leader.ID, wantLeader)
		}
		return ledger{store, fence}
	}
	earlierLife := elect(first, "a", "a")
	elect(second, "b", "a")
	deposed := elect(first, "a", "a")
	_, err := deposed.save(t.Context(), lifecycle.State{}, newState("kept", 1, 1))
	check(t, err)

	check(t, second.Commit(t.Context(), election.DeleteOp(leaderKey))) // as when a session expires
	present := elect(second, "b", "b")
	for _, stale := range []ledger{earlierLife, deposed} {
		if _, err := stale.save(t.Context(), lifecycle.State{}, newState("late", 1, 1)); !errors.Is(err, cluster.ErrConflict) {
			t.Errorf("a stale write gave %v", err)
		}
	}
	states, err := present.load(t.Context())
	if check(t, err); len(states) != 1 || states["kept"].Topology.ID == "" {
		t.Errorf("the store holds %v", states)
	}
}

func TestAKillsOutcomeOutlivesItsTopology(t *testing.T) {
	store := openStore(t).Connect()
	_, fence, err := stand(t.Context(), store, &cluster.Nimbus{ID: "a"})
	check(t, err)
	m := &monitor{ledger: ledger{store, fence}}
	m.published.Store(&snapshot{})
	running := newState("gone", 1, 1)
	removed := running
	removed.Removed, removed.Topology.Outcome = true, cluster.Outcome{ID: "kill", Note: "it had not drained"}
	_, err = m.ledger.save(t.Context(), lifecycle.State{}, running)
	check(t, err)
	_, err = m.ledger.save(t.Context(), running, removed)
	check(t, err)

	request := new(http.Request).WithContext(t.Context())
	request.SetPathValue("name", "gone")
	request.SetPathValue("id", "kill")
	if got, err := awaitProgress(m, request); err != nil || !reflect.DeepEqual(got, api.Progress{Done: true, Note: "it had not drained"}) {
		t.Errorf("the kill has got to %+v, %v", got, err)
	}
	request.SetPathValue("id", "an overtaken update")
	if got, err := awaitProgress(m, request); !api.IsNotFound(err) {
		t.Errorf("another change has got to %+v, %v", got, err)
	}
}

func thousandSupervisors() map[string]*cluster.Supervisor {
	supervisors := map[string]*cluster.Supervisor{}
	for i := range 1000 {
		id, host := cluster.RandomID(), fmt.Sprintf("node-%d.rack-%d.example.com", i, i/40)
		supervisors[id] = &cluster.Supervisor{ID: id, Host: host, Address: host + ":6628", Slots: []int{6700, 6701, 6702, 6703}}
	}
	return supervisors
}

// The sizes in docs/cluster.md come from this test's log.
func TestTheLargestTopologiesFitInTheStore(t *testing.T) {
	supervisors, fleet := thousandSupervisors(), newFleet(time.Minute, nil, time.Now())
	fleet.see(supervisors, time.Now())
	size := func(record any) int {
		data, err := cluster.Encode(record)
		check(t, err)
		return len(data)
	}
	for _, shape := range []struct{ tasks, workers int }{{100, 8}, {config.MaxTasks, 4000}, {50_000, 4000}} {
		state := newState("a-topology-with-a-long-name", shape.tasks, shape.workers)
		state.Assignment.Version.Sticky = map[string]string{"c": "the worst case"}
		state = state.Place(scheduler.Plan(fleet.machines, []scheduler.Job{state.Job()})[0], supervisors, lifecycle.Facts{})
		assignment, record := size(state.Assignment), size(state.Topology)
		t.Logf("%+v: the assignment has %d bytes and the topology %d", shape, assignment, record)
		room := cluster.MaxCommitBytes - 3*maxVersionBytes
		if len(state.Assignment.Workers) != shape.workers || assignment+record > room {
			t.Errorf("%d workers take %d bytes, of %d", len(state.Assignment.Workers), assignment+record, room)
		}
	}
}
