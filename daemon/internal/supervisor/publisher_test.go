package supervisor

import (
	"context"
	"path/filepath"
	"testing"

	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/cluster/embedded"
	"rainband/tests/testkit"
)

// droppingStore loses its connection whenever the test says.
type droppingStore struct {
	cluster.Store
	lost chan struct{}
}

func (s droppingStore) Connected(context.Context) (<-chan struct{}, error) { return s.lost, nil }

func TestABeatThatTheStoreForgetsInAFailoverIsWrittenAgain(t *testing.T) {
	db, err := embedded.Open(filepath.Join(t.TempDir(), "store"))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	store := droppingStore{db.Connect(), make(chan struct{})}
	s := &supervisor{Options: Options{Store: store}, ctx: t.Context()}
	p := s.startPublisher("worker", "topology")
	defer s.background.Wait()
	defer p.stop()
	stopped := func() bool {
		beat, err := cluster.Workerbeats.Get(t.Context(), store, "worker")
		return err == nil && beat.State == cluster.WorkerStopped
	}

	p.beats <- cluster.Beat{State: cluster.WorkerStopped}
	testkit.WaitFor(t, "the beat", stopped)
	if err := cluster.Workerbeats.Put(t.Context(), store, "worker", &cluster.Beat{State: cluster.WorkerReady}); err != nil {
		t.Fatal(err)
	}
	store.lost <- struct{}{}
	testkit.WaitFor(t, "the beat to be put right", stopped)
}
