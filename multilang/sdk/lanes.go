package sdk

import (
	"cmp"
	"slices"

	"rainband/multilang/protocol"
)

// lane is a stream, or one task on it. Routes that may reach the same task share the zero lane.
type lane struct {
	stream string
	task   int
}

// targets has the subscribers of each stream, with their groupings.
type targets map[string]map[string]protocol.Grouping

func (t targets) laneOf(stream string, task int) lane {
	own := lane{cmp.Or(stream, "default"), task}
	for bolt, grouping := range t[own.stream] {
		for other, bolts := range t {
			if _, shared := bolts[bolt]; shared && other != own.stream {
				return lane{}
			}
		}
		if grouping.Type != "DIRECT" {
			own.task = 0
		}
	}
	return own
}

// regroup puts a bolt's emits lane after lane, which no receiver can tell. A message carries one route,
// so a bolt that takes turns between streams or tasks would otherwise write one for each tuple.
func (b *outbox) regroup(subscribers targets) {
	differs := func(s span) bool { return s.task != b.spans[0].task || !sameText(s.stream, b.spans[0].stream) }
	if len(subscribers) == 0 || !slices.ContainsFunc(b.spans, differs) {
		return
	}
	spans, tuples := make([]span, 0, len(b.spans)), make([]byte, 0, len(b.tuples))
	for _, members := range b.lanes(subscribers) {
		for _, i := range members {
			moved, start := b.spans[i], 0
			if i > 0 {
				start = b.spans[i-1].tuples
			}
			tuples = append(tuples, b.tuples[start:moved.tuples]...)
			moved.tuples = len(tuples)
			spans = append(spans, moved)
		}
	}
	b.spans, b.tuples = append(b.spans[:0], spans...), append(b.tuples[:0], tuples...)
}

// lanes returns the positions of each lane's spans.
func (b *outbox) lanes(subscribers targets) (members [][]int) {
	byRoute, byLane := map[lane]int{}, map[lane]int{}
	for i := range b.spans {
		to := lane{b.spans[i].stream, b.spans[i].task}
		at, known := byRoute[to]
		if !known {
			found := subscribers.laneOf(to.stream, to.task)
			if at, known = byLane[found]; !known {
				at, members = len(members), append(members, nil)
			}
			byRoute[to], byLane[found] = at, at
		}
		members[at] = append(members[at], i)
	}
	return members
}
