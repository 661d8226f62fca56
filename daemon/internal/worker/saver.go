package worker

import (
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"rainband/daemon/internal/deadletter"
	"rainband/daemon/internal/worker/checkpoint"
	"rainband/multilang/component"
)

// minSavePause spaces out the parts that a task saves by itself.
const minSavePause = 5 * time.Millisecond

// saver is a task's side of its dealings with the keeper. It is guarded by task.mu.
type saver struct {
	// unanswered is sent again whenever a connection returns, since it may have been lost.
	unanswered *checkpoint.Request
	restored   *checkpoint.Restore
	// barrier is one that a spout has yet to act on.
	barrier checkpoint.Marker
	// whenSaved is set while a part is on its way, and runs under task.mu once it is durable.
	whenSaved      func(sequence uint64)
	sent, nextSolo time.Time
	// postponed is the whenSaved of each part that will be committed with the next, oldest first.
	postponed []func(sequence uint64)
}

func (t *task) saving() bool { return t.saver.whenSaved != nil }

// restore returns what the task starts from, or nil if the flow ended first.
func (t *task) restore() *checkpoint.Restore {
	if t.flow.options.Keeper == 0 {
		return &checkpoint.Restore{}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.saver.unanswered = &checkpoint.Request{Task: t.id, Load: true}
	t.flow.request(*t.saver.unanswered)
	for t.saver.restored == nil && t.flow.running.Err() == nil {
		t.mu.Unlock()
		select {
		case <-t.wake:
		case <-t.flow.running.Done():
		}
		t.mu.Lock()
	}
	restored := t.saver.restored
	t.saver.restored = nil
	return restored
}

// hear takes a notice from the keeper.
func (t *task) hear(notice checkpoint.Notice) {
	defer t.wake.raise()
	t.mu.Lock()
	defer t.mu.Unlock()
	s := &t.saver
	switch asked := s.unanswered; {
	case notice.Barrier != 0:
		s.barrier = notice.Barrier
	case asked == nil:
	case notice.Restore != nil && asked.Load:
		s.restored, s.unanswered = notice.Restore, nil
	case notice.Postponed && asked.Part != nil:
		s.postponed = append(s.postponed, s.whenSaved)
		s.unanswered, s.whenSaved = nil, nil
	case asked.Part != nil && notice.Saved == asked.Part.Solo && (notice.Saved != 0 || notice.Committed):
		t.checkpointed.Store(time.Now().UnixNano())
		// Pausing for as long as the save took leaves the store idle half of the time.
		s.nextSolo = time.Now().Add(min(max(time.Since(s.sent), minSavePause), t.flow.interval))
		waiting := slices.Concat(s.postponed, []func(uint64){s.whenSaved})
		s.unanswered, s.whenSaved, s.postponed = nil, nil, nil
		for _, then := range waiting {
			then(notice.Sequence)
		}
	}
}

// save sends a part, which is the task's share of a checkpoint unless it is solo. It needs t.mu,
// and that no other part is on its way.
func (t *task) save(part *checkpoint.Part, solo bool, then func(sequence uint64)) {
	part.Task.Component, part.Task.Index, part.Task.Count = t.spec.ID, t.info.Index, t.info.Count
	if solo {
		part.Solo = rand.Uint64() | 1
	}
	if t.flow.options.Keeper == 0 {
		then(0)
		return
	}
	t.saver.unanswered, t.saver.whenSaved, t.saver.sent = &checkpoint.Request{Task: t.id, Part: part}, then, time.Now()
	t.flow.request(*t.saver.unanswered)
}

func (t *task) repeatRequest() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if asked := t.saver.unanswered; asked != nil {
		t.flow.request(*asked)
	}
}

// keepLetters makes dead letters durable, or under exactly-once leaves them for the next checkpoint.
func (t *task) keepLetters(letters []deadletter.Letter) error {
	if !t.flow.exactlyOnce {
		return t.writeLetters(letters)
	}
	t.next.add(letters)
	return nil
}

// nextCheckpoint gathers what the task's next checkpoint is to cover. Its lock is taken last of all.
type nextCheckpoint struct {
	mu      sync.Mutex
	letters []deadletter.Letter
	// waiting is called once it is committed.
	waiting []func()
}

func (n *nextCheckpoint) add(letters []deadletter.Letter, waiting ...func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.letters, n.waiting = append(n.letters, letters...), append(n.waiting, waiting...)
}

func (n *nextCheckpoint) take() (letters []deadletter.Letter, waiting []func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	letters, waiting, n.letters, n.waiting = n.letters, n.waiting, nil, nil
	return letters, waiting
}

func (t *task) writeLetters(letters []deadletter.Letter) error {
	if len(letters) == 0 {
		return nil
	}
	if err := t.flow.options.DeadLetters.Add(letters); err != nil {
		return err
	}
	t.deadLettered.Add(uint64(len(letters)))
	return nil
}

// passMarker sends a marker behind everything that the task has emitted. part returns the task's share
// of a checkpoint and what to do once it is committed. It runs under t.mu, and only under exactly-once.
func (t *task) passMarker(marker checkpoint.Marker, part func() (*checkpoint.Part, func(sequence uint64))) {
	t.flushMu.Lock()
	defer t.flushMu.Unlock()
	if t.flush(); t.flow.running.Err() != nil { // the tuples may not all have left
		return
	}
	if t.flow.exactlyOnce {
		t.mu.Lock()
		share, then := part()
		letters, after := t.next.take()
		share.Letters, share.Unsettled = letters, marker == checkpoint.Unsettled
		lettersKept := uint64(len(letters))
		t.save(share, false, func(sequence uint64) {
			t.deadLettered.Add(lettersKept)
			then(sequence)
			for _, run := range after {
				run()
			}
		})
		t.mu.Unlock()
	}
	if marker.Ends() {
		t.passed.Store(uint32(marker))
	} else {
		t.phase ^= 1
	}
	t.announce(marker)
}

func (t *task) announce(marker checkpoint.Marker) {
	for to := range t.out.lanes {
		t.flow.sendMarker(t.id, to, marker)
	}
}

// markEnded says that the task has nothing more to do, or to save.
func (t *task) markEnded() {
	if !t.ended.Swap(true) {
		t.flow.changed.raise()
	}
}

// positionsOf lays out saved rows as [component.Task.Positions].
func positionsOf(rows []checkpoint.Task) []component.Position {
	var positions []component.Position
	for _, row := range rows {
		if row.Position != nil && positions == nil {
			positions = make([]component.Position, row.Count)
		}
		if row.Position != nil && row.Index < len(positions) {
			positions[row.Index] = row.Position
		}
	}
	return positions
}
