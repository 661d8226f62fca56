package grouping_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"rainband/daemon/internal/worker/grouping"
	"rainband/multilang/component"
)

// load routes 6,000 tuples with so many different keys to the tasks 4 to 7, and counts what each task gets.
func load(kind component.Grouping, keys int, local ...int) map[int]int {
	edge := component.Edge{Grouping: kind, Fields: []string{"key"}}
	chooser := grouping.New(edge, []string{"n", "key"}, []int{4, 5, 6, 7}, func(task int) bool { return slices.Contains(local, task) })
	counts := map[int]int{}
	for n := range 6000 {
		receivers := chooser.Tasks
		if chooser.Pick != nil {
			receivers = receivers[chooser.Pick(fmt.Appendf(nil, `[%d,"k%d"]`, n, n%keys)):][:1]
		}
		for _, task := range receivers {
			counts[task]++
		}
	}
	return counts
}

func TestOnlySomeGroupingsPreferTheSendersWorker(t *testing.T) {
	even := map[int]int{4: 1500, 5: 1500, 6: 1500, 7: 1500}
	for _, c := range []struct {
		kind  component.Grouping
		local []int
		want  map[int]int
	}{
		{component.Shuffle, []int{5}, even},
		{component.None, []int{5}, map[int]int{5: 6000}},
		{component.None, nil, even},
		{component.LocalOrShuffle, []int{5, 7}, map[int]int{5: 3000, 7: 3000}},
		{component.LocalOrShuffle, nil, even},
		{component.Global, []int{5}, map[int]int{4: 6000}},
		{component.All, []int{5}, map[int]int{4: 6000, 5: 6000, 6: 6000, 7: 6000}},
	} {
		if got := load(c.kind, 1, c.local...); !maps.Equal(got, c.want) {
			t.Errorf("%s with %v local: got %v, want %v", c.kind, c.local, got, c.want)
		}
	}
}

func TestKeyedGroupingsSpreadKeysAndBoundTheirTasks(t *testing.T) {
	for kind, tasksPerKey := range map[component.Grouping]int{component.Fields: 1, component.PartialKey: 2} {
		if one := load(kind, 1); len(one) != tasksPerKey || !maps.Equal(one, load(kind, 1, 5)) {
			t.Errorf("%s sends one key to %v", kind, one)
		}
		if many := slices.Sorted(maps.Values(load(kind, 6000))); len(many) != 4 || many[0] < 1400 {
			t.Errorf("%s spreads many keys as %v", kind, many)
		}
	}
}

func TestOwnersHoldContiguousRanges(t *testing.T) {
	for hash, want := range map[uint64]int{0: 0, 1<<62 - 1: 0, 1 << 62: 1, 1 << 63: 2, 1<<64 - 1: 3} {
		if got := grouping.Owner(hash, 4); got != want {
			t.Errorf("task %d owns %#x, want %d", got, hash, want)
		}
	}
}
