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

// forest is the model of many trees at once: it counts each one's unacked tuples, and knows nothing of XOR.
type forest struct {
	random  *rand.Rand
	unacked map[acker.ID]int
	// births orders the trees, whose ids differ from run to run.
	births map[acker.ID]int
	tuples []tracked
	// news is on its way to the table, in any order. A tree is done when none of it is left, and no tuple.
	news []tracked
}

// tracked has a tuple's edge in each of its trees.
type tracked map[acker.ID]uint64

func (f *forest) take(from *[]tracked) (taken tracked) {
	at := f.random.IntN(len(*from))
	taken = (*from)[at]
	*from = slices.Delete(*from, at, at+1)
	return taken
}

// process acks inputs, having anchored some outputs to all of them.
func (f *forest) process(outputs int, inputs ...tracked) {
	made := make([]tracked, outputs)
	for i := range made {
		made[i] = tracked{}
	}
	for _, input := range inputs {
		for _, id := range slices.SortedFunc(maps.Keys(input), func(a, b acker.ID) int { return f.births[a] - f.births[b] }) {
			edges := input[id]
			for _, output := range made {
				if output[id] == 0 {
					f.unacked[id]++
				}
				edge := f.random.Uint64()
				output[id], edges = output[id]^edge, edges^edge
			}
			f.news = append(f.news, tracked{id: edges})
		}
	}
	f.tuples = append(f.tuples, made...)
}

func TestJoinedTreesCompleteWhenTheirLastTupleIsAcked(t *testing.T) {
	for seed := range uint64(200) {
		var table acker.Table[uint64]
		f := forest{random: rand.New(rand.NewPCG(seed, 3)), unacked: map[acker.ID]int{}, births: map[acker.ID]int{}}
		failed := map[acker.ID]bool{}
		for step := 0; step < 300 || len(f.tuples)+len(f.news) > 0; step++ {
			switch choice := f.random.IntN(10); {
			case choice == 0 && step < 300:
				id := table.Open(seed)
				f.unacked[id], f.births[id] = 1, step
				f.process(1+f.random.IntN(2), tracked{id: 0})
			case choice == 1 && len(f.tuples) > 1:
				f.process(f.random.IntN(2), f.take(&f.tuples), f.take(&f.tuples))
			case choice < 5 && len(f.tuples) > 0:
				f.process(f.random.IntN(2)*f.random.IntN(3), f.take(&f.tuples))
			case len(f.news) > 0:
				for id, edges := range f.take(&f.news) {
					if f.unacked[id]--; f.random.IntN(50) == 0 {
						table.Remove(id)
						failed[id] = true
					}
					if _, complete := table.Update(id, edges); complete != (f.unacked[id] == 0 && !failed[id]) {
						t.Fatalf("seed %d, step %d: complete is %v with %d tuples unacked", seed, step, complete, f.unacked[id])
					}
				}
			}
		}
		if table.Len() != 0 {
			t.Fatalf("seed %d: %d trees are left", seed, table.Len())
		}
	}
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
