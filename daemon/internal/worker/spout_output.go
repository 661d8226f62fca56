package worker

import (
	"bytes"

	"rainband/daemon/internal/worker/meter"
	"rainband/multilang/component"
)

func (s *spoutLife) Emit(emission component.Emission, ids []component.RecordID) [][]int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastProgress = s.now()
	count := emission.Tuples.Len()
	if count == 0 || s.closed {
		return make([][]int, count)
	}
	if s.number == 0 { // a child may emit from a timer before this life can be told its results
		s.mu.Unlock()
		<-s.attached
		s.mu.Lock()
	}
	s.produced += count
	s.emittedAny = true
	e := s.check(&emission)
	tracking := s.flow.tracking
	of := &emitted{life: s.number, at: meter.Now(), fresh: !s.traits.Fails}
	if tracking || s.traits.Acks {
		of.ids = cloneIDs(ids)
	}
	hasID := func(i int) bool { return len(ids) > 0 && ids[i] != nil }
	s.emitRecords(&e, 0, count, of, func(i int) bool { return tracking && hasID(i) })
	for i := range count {
		switch {
		case !hasID(i) && tracking && !s.warned:
			s.warned = true
			s.log.Warn("the stream is untracked: the spout emits without ids, so a tuple that fails cannot be replayed")
		case !hasID(i) || !s.traits.Acks:
		case s.flow.exactlyOnce:
			s.unsavedIDs = append(s.unsavedIDs, of.ids.at(i))
		case !tracking || e.problems[i] != nil:
			s.origin.ackAtOnce(of.ids.at(i))
		}
	}
	if s.flow.exactlyOnce {
		s.unsavedRecords += uint64(count)
		s.unsavedRuns = append(s.unsavedRuns, completions{of.at, count})
	}
	return e.receivers
}

// recordIDs is a list of ids in one block of memory, with no pointers for the collector to follow.
type recordIDs struct {
	text []byte
	ends []uint32
}

func cloneIDs(ids []component.RecordID) recordIDs {
	size := 0
	for _, id := range ids {
		size += len(id)
	}
	clone := recordIDs{make([]byte, 0, size), make([]uint32, len(ids))}
	for i, id := range ids {
		clone.text = append(clone.text, id...)
		clone.ends[i] = uint32(len(clone.text))
	}
	return clone
}

// at returns nil for a record that has no id.
func (ids recordIDs) at(i int) component.RecordID {
	if len(ids.ends) == 0 {
		return nil
	}
	start, end := uint32(0), ids.ends[i]
	if i > 0 {
		start = ids.ends[i-1]
	}
	if start == end {
		return nil
	}
	return ids.text[start:end:end]
}

func (s *spoutLife) Reject(cause error, raw []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastProgress, s.emittedAny = s.now(), true
	s.produced++
	s.report(cause)
	letter := s.letterFor(s.spec.ID, "", nil, cause)
	letter.Raw = bytes.Clone(raw)
	s.letters = append(s.letters, letter)
}

func (s *spoutLife) Position(read, total int64) {
	s.read.Store(read)
	s.total.Store(total)
}

// Idle serves [component.Idle].
func (s *spoutLife) Idle(idle bool) {
	s.mu.Lock()
	working := s.inCall && !idle
	s.mu.Unlock()
	if working {
		s.blocked.SetLoad(1)
	} else {
		s.blocked.SetLoad(0)
	}
}
