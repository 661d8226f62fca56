package nimbus

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/nimbus/lifecycle"
)

const (
	deletesPerCommit = 500
	// errorGenerations is how many generations' errors stay: enough for a failed update and what it interrupted.
	errorGenerations = 3
)

// ledger reads and writes topologies for one term.
type ledger struct {
	store cluster.Store
	fence cluster.Op
}

func (l ledger) load(ctx context.Context) (map[string]lifecycle.State, error) {
	topologies, err := cluster.Topologies.All(ctx, l.store)
	if err != nil {
		return nil, err
	}
	states := make(map[string]lifecycle.State, len(topologies))
	for name, topology := range topologies {
		assignment, err := cluster.Assignments.Get(ctx, l.store, topology.ID)
		if err != nil {
			return nil, fmt.Errorf("cannot read the assignment of %s: %w", name, err)
		}
		states[name] = lifecycle.State{Topology: *topology, Assignment: *assignment}
	}
	return states, nil
}

// save writes, in one transaction, what differs between two states of a name. old is zero for a new name.
func (l ledger) save(ctx context.Context, old, next lifecycle.State) (wrote bool, err error) {
	name, id := next.Name(), next.Topology.ID
	ops := []cluster.Op{l.fence}
	add := func(op cluster.Op, failure error) { ops, err = append(ops, op), errors.Join(err, failure) }
	switch {
	case next.Removed:
		ops = append(ops, cluster.Topologies.DeleteOp(name), cluster.Assignments.DeleteOp(id))
		add(l.bequeath(ctx, next))
	case old.Topology.ID == "":
		add(cluster.Topologies.Op(cluster.Create, name, &next.Topology))
		add(cluster.Assignments.Op(cluster.Create, id, &next.Assignment))
	case old.Topology.ID != id:
		add(cluster.Topologies.Op(cluster.Set, name, &next.Topology))
		add(cluster.Assignments.Op(cluster.Create, id, &next.Assignment))
		ops = append(ops, cluster.Assignments.DeleteOp(old.Topology.ID))
	default:
		if !reflect.DeepEqual(old.Topology, next.Topology) {
			add(cluster.Topologies.Op(cluster.Set, name, &next.Topology))
		}
		if !reflect.DeepEqual(old.Assignment, next.Assignment) {
			add(cluster.Assignments.Op(cluster.Set, id, &next.Assignment))
		}
	}
	if err != nil || len(ops) == 1 {
		return false, err
	}
	return true, l.store.Commit(ctx, ops...)
}

// bequeath returns the operation that keeps what the next topology of a name will need, and how the kill ended.
func (l ledger) bequeath(ctx context.Context, removed lifecycle.State) (cluster.Op, error) {
	kind := cluster.Set
	if _, err := cluster.Killed.Get(ctx, l.store, removed.Name()); errors.Is(err, cluster.ErrNotFound) {
		kind = cluster.Create
	} else if err != nil {
		return cluster.Op{}, err
	}
	return cluster.Killed.Op(kind, removed.Name(), &cluster.Topology{
		Home: removed.Topology.Home, Pins: removed.Topology.Pins, Outcome: removed.Topology.Outcome,
	})
}

// sweepBeats deletes the beats of workers that no assignment has.
func (l ledger) sweepBeats(ctx context.Context, states map[string]lifecycle.State, beats map[string]*cluster.Beat) error {
	assigned := make(map[string]bool, len(beats))
	for _, state := range states {
		for _, w := range state.Assignment.Workers {
			assigned[w.ID] = true
		}
	}
	var stale []cluster.Op
	for worker := range beats {
		if !assigned[worker] {
			stale = append(stale, cluster.Workerbeats.DeleteOp(worker))
		}
	}
	return l.discard(ctx, stale)
}

// sweepErrors deletes the errors of removed topologies and of old generations.
func (l ledger) sweepErrors(ctx context.Context, states map[string]lifecycle.State) error {
	workers, err := cluster.Errors.Keys(ctx, l.store)
	if err != nil {
		return err
	}
	generations := make(map[string]int, len(states))
	for _, state := range states {
		generations[state.Topology.ID] = state.Assignment.Generation
	}
	var stale []cluster.Op
	for _, worker := range workers {
		topology, generation := lifecycle.Origin(worker)
		if present, exists := generations[topology]; !exists || generation <= present-errorGenerations {
			stale = append(stale, cluster.Errors.DeleteOp(worker))
		}
	}
	return l.discard(ctx, stale)
}

// discard ignores a node that is already gone. The others in its commit are left to the next sweep.
func (l ledger) discard(ctx context.Context, deletions []cluster.Op) error {
	for some := range slices.Chunk(deletions, deletesPerCommit) {
		if err := l.store.Commit(ctx, append(some, l.fence)...); err != nil && !errors.Is(err, cluster.ErrNotFound) {
			return err
		}
	}
	return nil
}
