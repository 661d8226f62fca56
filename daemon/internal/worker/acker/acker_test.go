package acker_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"rainband/daemon/internal/worker/acker"
)

// permute calls visit with every order of items.
func permute(items []uint64, fixed int, visit func([]uint64)) {
	if fixed == len(items) {
		visit(items)
	}
	for i := fixed; i < len(items); i++ {
		items[fixed], items[i] = items[i], items[fixed]
		permute(items, fixed+1, visit)
		items[fixed], items[i] = items[i], items[fixed]
	}
}

// randomTree returns the edges from a root, and what each of size tuples reports when it is acked.
func randomTree(random *rand.Rand, size int) (first uint64, acks []uint64) {
	for i := range size {
		edge := random.Uint64()
		if parent := random.IntN(i+1) - 1; parent < 0 {
			first ^= edge
		} else {
			acks[parent] ^= edge
		}
		acks = append(acks, edge)
	}
	return first, acks
}

func TestATreeCompletesOnItsLastAckInEveryOrder(t *testing.T) {
	var table acker.Table[int]
	for seed := range 30 {
		first, acks := randomTree(rand.New(rand.NewPCG(uint64(seed), 0)), 6)
		permute(append(acks, first), 0, func(order []uint64) {
			id := table.Open(seed)
			for i, edges := range order {
				if value, complete := table.Update(id, edges); complete != (i == len(order)-1) || (complete && value != seed) {
					t.Fatalf("seed %d: update %d of %d gave %d, %v", seed, i+1, len(order), value, complete)
				}
			}
		})
	}
	if table.Len() != 0 {
		t.Errorf("%d trees are left", table.Len())
	}
}

func TestLateAcksOfAFailedTreeLeaveItsSuccessorAlone(t *testing.T) {
	var table acker.Table[string]
	first, acks := randomTree(rand.New(rand.NewPCG(1, 0)), 5)
	permute(acks, 0, func(order []uint64) {
		for failAt := range order {
			failed := table.Open("failed")
			table.Update(failed, first)
			for _, edges := range order[:failAt] {
				table.Update(failed, edges)
			}
			if value, found := table.Remove(failed); !found || value != "failed" {
				t.Fatalf("Remove gave %q, %v", value, found)
			}
			successor := table.Open("successor")
			table.Update(successor, 7)
			for _, edges := range order[failAt:] {
				if _, complete := table.Update(failed, edges); complete {
					t.Fatal("a failed tree completed")
				}
			}
			if _, found := table.Remove(failed); found {
				t.Fatal("a tree failed twice")
			}
			if value, _ := table.Update(successor, 7); value != "successor" {
				t.Fatal("the successor was disturbed")
			}
		}
	})
}

func TestATableAgreesWithAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 0))
	var table acker.Table[int]
	model, ids := map[acker.ID]int{}, []acker.ID{1<<64 - 1}
	for step := range 20_000 {
		if random.IntN(3) == 0 {
			id := table.Open(step)
			model[id], ids = step, append(ids, id)
			continue
		}
		id := ids[random.IntN(len(ids))]
		want, open := model[id]
		delete(model, id)
		if got, found := table.Remove(id); got != want || found != open || table.Len() != len(model) {
			t.Fatalf("step %d: got %d, %v, want %d, %v", step, got, found, want, open)
		}
	}
	if !slices.Equal(slices.Sorted(table.IDs()), slices.Sorted(maps.Keys(model))) {
		t.Error("IDs differs from the model")
	}
	for id := range table.IDs() {
		table.Remove(id)
	}
	if table.Len() != 0 {
		t.Errorf("%d trees survived removal during IDs", table.Len())
	}
}
