package worker

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"rainband/daemon/internal/worker/checkpoint"
	"rainband/multilang/component"
)

// minCommitPatience is the least time that a checkpoint may take before spouts wait for it.
const minCommitPatience = 2 * time.Second

// savePosition does what is due about the spout's position. It says whether the spout may emit, and
// when to come back if nothing wakes the task first.
func (s *spoutLife) savePosition(ending checkpoint.Marker) (mayEmit bool, retry time.Time, err error) {
	if s.resumable == nil {
		return true, retry, nil
	}
	s.mu.Lock()
	committed := s.committed
	s.mu.Unlock()
	if committed != nil {
		if err := s.timed(func() error { return s.resumable.Committed(committed) }); err != nil {
			return false, retry, err
		}
		s.mu.Lock()
		if bytes.Equal(s.committed, committed) {
			s.committed = nil
		}
		s.mu.Unlock()
	}
	if s.flow.exactlyOnce {
		mayEmit, err = s.joinCheckpoint(ending)
		return mayEmit, retry, err
	}
	retry, err = s.saveSettledPosition(ending)
	return true, retry, err
}

func (s *spoutLife) position() (position component.Position, err error) {
	err = s.timed(func() (err error) {
		position, err = s.resumable.Position()
		return err
	})
	if err == nil && !json.Valid(position) {
		err = errors.New("its position is not a JSON value")
	}
	return bytes.Clone(position), err
}

// joinCheckpoint acts on a barrier from the keeper. While the store is behind, the spout may not emit.
func (s *spoutLife) joinCheckpoint(ending checkpoint.Marker) (mayEmit bool, err error) {
	s.mu.Lock()
	barrier, emitted := s.saver.barrier, s.emittedAny
	s.saver.barrier = 0
	mayEmit = !s.saving() || time.Since(s.saver.sent) < max(2*s.flow.interval, minCommitPatience)
	s.mu.Unlock()
	if emitted && !s.toldEmitted {
		s.toldEmitted = true
		s.flow.request(checkpoint.Request{Task: s.id, Emitted: true})
	}
	if ending != 0 && !s.toldStopped {
		s.toldStopped = true
		s.flow.request(checkpoint.Request{Task: s.id, Stopped: ending})
	}
	if barrier == 0 {
		return mayEmit, nil
	}
	position, err := s.position()
	if err != nil {
		return false, err
	}
	s.passMarker(barrier, func() (*checkpoint.Part, func(uint64)) {
		ids, records, runs := s.unsavedIDs, s.unsavedRecords, s.unsavedRuns
		s.unsavedIDs, s.unsavedRecords, s.unsavedRuns = nil, 0, nil
		return &checkpoint.Part{Task: checkpoint.Task{Position: position}}, func(uint64) {
			s.committed, s.worked = position, s.worked || records > 0
			s.acked.Add(records)
			for _, run := range runs {
				run.flush(s.task)
			}
			s.origin.ackAtOnce(ids...)
		}
	})
	return true, nil
}

// saveSettledPosition takes the position at each interval, and saves it once every earlier record has settled.
func (s *spoutLife) saveSettledPosition(ending checkpoint.Marker) (retry time.Time, err error) {
	if due := s.marked.Add(s.flow.interval); s.moved && (ending != 0 || !time.Now().Before(due)) {
		position, err := s.position()
		if err != nil {
			return retry, err
		}
		s.marked, s.moved = time.Now(), false
		s.origin.closeMark(position)
		if !s.traits.Fails { // the worker holds every earlier record that is unsettled
			s.restartAt(position)
		}
	} else if s.moved {
		retry = due
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.saving() {
		return retry, nil
	}
	if safe := s.origin.takeSafePosition(); safe != nil {
		if s.traits.Fails {
			s.restartAt(safe.position)
		}
		s.save(&checkpoint.Part{Task: checkpoint.Task{Position: safe.position}}, true, func(uint64) {
			if safe.life == s.number {
				s.committed = safe.position
			}
			s.wake.raise()
		})
	}
	return retry, nil
}

func (s *spoutLife) restartAt(position component.Position) {
	if len(s.positions) != s.info.Count {
		s.positions = make([]component.Position, s.info.Count)
	}
	s.positions = slices.Clone(s.positions)
	if old := s.positions[s.info.Index]; old != nil && !bytes.Equal(old, position) {
		s.worked = true
	}
	s.positions[s.info.Index] = position
}

// mark counts the unsettled records that a spout emitted between two positions.
type mark struct {
	pending  int
	position component.Position // the later one
	life     uint64
}

// openMark returns the mark of records emitted now. It needs o.mu.
func (o *origin) openMark() *mark {
	if len(o.marks) == 0 || o.marks[len(o.marks)-1].position != nil {
		o.marks = append(o.marks, &mark{})
	}
	return o.marks[len(o.marks)-1]
}

func (o *origin) closeMark(position component.Position) {
	o.mu.Lock()
	defer o.mu.Unlock()
	m := o.openMark()
	m.position, m.life = position, o.life
	// While an older record is stuck, settled marks in a row need only the last.
	if last := len(o.marks) - 1; last > 0 && o.marks[last-1].pending == 0 {
		o.marks = slices.Delete(o.marks, last-1, last)
	}
}

func (o *origin) hasSafePosition() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return len(o.marks) > 0 && o.marks[0].safe()
}

func (m *mark) safe() bool { return m.pending == 0 && m.position != nil }

// takeSafePosition returns the latest new mark that no unsettled record comes before, or nil.
func (o *origin) takeSafePosition() (safe *mark) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for len(o.marks) > 0 && o.marks[0].safe() {
		safe, o.marks = o.marks[0], o.marks[1:]
	}
	return safe
}
