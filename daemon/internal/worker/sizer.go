package worker

import "time"

const (
	boltCallTime = 20 * time.Millisecond
	// A stateful bolt reports each key once a call, so longer calls report fewer.
	stateCallTime = 60 * time.Millisecond
	spoutCallTime = 50 * time.Millisecond
	maxBoltBatch  = 16384
	maxSpoutBatch = 2048
)

// sizer sizes batches by how long earlier ones took, including time spent waiting for receivers.
// So a slow task holds few tuples, and so do the tasks that feed it.
type sizer struct {
	limit, max int
	// target is how long a call should take, and ceiling is how long it may.
	target, ceiling time.Duration
	// floor is the shortest recent call. It stands for the fixed cost of a call, which batching should dwarf.
	floor time.Duration
}

func newSizer(most int, target, timeout time.Duration) sizer {
	return sizer{limit: 1, max: most, target: target, ceiling: timeout / 4}
}

func (s *sizer) observe(tuples int, took time.Duration) {
	took = max(took, time.Microsecond)
	if tuples == 1 || took < s.floor || s.floor == 0 {
		s.floor = took
	}
	target := min(max(s.target, 4*s.floor), s.ceiling)
	fits := int(float64(tuples) * float64(target) / float64(took))
	if took < target { // a short call is no reason to shrink
		fits = max(fits, s.limit)
	}
	s.limit = max(min(fits, max(s.limit, 4*tuples), s.max), 1)
}
