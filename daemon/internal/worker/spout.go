package worker

import (
	"bytes"
	"cmp"
	"time"

	"rainband/daemon/internal/config"
	"rainband/daemon/internal/topology"
	"rainband/multilang/component"
)

const (
	firstIdlePause = time.Millisecond
	maxIdlePause   = 50 * time.Millisecond
)

// spoutLife drives one life of a spout, and is its [component.SpoutOutput].
type spoutLife struct {
	*life
	spout  component.Spout
	active bool

	// Guarded by task.mu.
	number       uint64
	inCall       bool
	lastProgress time.Duration
	produced     int // in this turn
	warned       bool
	closed       bool
}

func liveSpout(l *life) error {
	spout, err := l.worker.options.Factory.Spout(l.spec)
	if err != nil {
		return component.FatalError{Err: err}
	}
	s := &spoutLife{life: l, spout: spout}
	var traits component.SpoutTraits
	err = l.open(func() (config.Values, error) {
		traits, err = spout.Open(l.ctx, l.info, s)
		return traits.Config, err
	})
	if err != nil {
		return err
	}
	l.mu.Lock()
	s.number = l.origin.attach(traits)
	l.mu.Unlock()
	l.markStarted()
	err = l.serve(s, s.drive, spout.Close)
	l.Flush()
	l.mu.Lock()
	s.closed, l.task.life = true, nil
	l.mu.Unlock()
	l.origin.attach(component.SpoutTraits{Finite: traits.Finite})
	if traits.Fails && !l.ended.Load() { // it may have died holding records that it meant to emit again
		l.exhausted.Store(false)
	}
	return err
}

func (s *spoutLife) drive() error {
	size := newSizer(cmp.Or(s.spec.Batch.Max, maxSpoutBatch), spoutCallTime, s.settings.Load().callTimeout)
	var emptyTurns int
	for s.alive() {
		draining := s.worker.draining.Load()
		if err := s.setActive(s.worker.active.Load() && !draining); err != nil {
			return err
		}
		want := size.limit
		if !s.active || s.exhausted.Load() {
			want = 0
		}
		request := s.origin.request(want)
		if request.Max+len(request.Acks)+len(request.Fails) == 0 {
			if draining || s.exhausted.Load() {
				s.endIfSettled()
			}
			s.sleep(nil)
			continue
		}
		began := time.Now()
		produced, err := s.turn(request)
		switch {
		case err != nil:
			return err
		case produced > 0:
			emptyTurns = 0
			size.observe(produced, time.Since(began))
		case request.Max > 0 && !s.exhausted.Load():
			emptyTurns++
			s.sleep(time.After(backoff(firstIdlePause, maxIdlePause, emptyTurns) - time.Since(began)))
		}
	}
	return nil
}

func (s *spoutLife) setActive(active bool) error {
	if active == s.active {
		return nil
	}
	s.active = active
	return s.timed(func() error { return s.spout.SetActive(active) })
}

func (s *spoutLife) turn(request component.Request) (produced int, err error) {
	err = s.timed(func() error {
		ended, err := s.spout.Next(request)
		if ended {
			s.exhausted.Store(true)
		}
		return err
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	produced, s.produced = s.produced, 0
	return produced, err
}

func (s *spoutLife) timed(call func() error) error {
	s.setInCall(true)
	err := call()
	s.setInCall(false)
	s.Flush()
	return err
}

func (s *spoutLife) setInCall(inCall bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.inCall, s.lastProgress = inCall, s.now()
}

func (s *spoutLife) watch(now time.Duration) {
	if limits := s.settings.Load(); s.inCall && now-s.lastProgress > limits.callTimeout {
		s.cancel(s.timedOut(limits.callTimeout, limits.callSetting))
	}
}

// inHand counts a call as work only once the spout has stopped being asked for tuples.
func (s *spoutLife) inHand() (int, bool) { return 0, s.inCall && s.ended.Load() }
func (s *spoutLife) keepsTotals() bool   { return false }

func (s *spoutLife) Emit(emission component.Emission, ids []component.RecordID) [][]int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastProgress = s.now()
	count := emission.Tuples.Len()
	if count == 0 || s.closed {
		return make([][]int, count)
	}
	s.produced += count
	e := s.check(&emission)
	tracking := s.worker.top.Guarantee != topology.AtMostOnce
	of := &emitted{life: s.number, ids: cloneIDs(ids)}
	hasID := func(i int) bool { return len(ids) > 0 && ids[i] != nil }
	s.emitRecords(&e, 0, count, of, func(i int) bool { return tracking && hasID(i) })
	for i := range count {
		switch {
		case hasID(i) && (!tracking || e.problems[i] != nil):
			s.origin.ackAtOnce(of.ids[i])
			s.wake.raise()
		case !hasID(i) && tracking && !s.warned:
			s.warned = true
			s.log.Warn("the stream is untracked: the spout emits without ids, so a tuple that fails cannot be replayed")
		}
	}
	return e.receivers
}

// cloneIDs copies ids into one block of memory.
func cloneIDs(ids []component.RecordID) []component.RecordID {
	if len(ids) == 0 {
		return nil
	}
	size := 0
	for _, id := range ids {
		size += len(id)
	}
	block, clones := make([]byte, 0, size), make([]component.RecordID, len(ids))
	for i, id := range ids {
		block = append(block, id...)
		clones[i] = block[len(block)-len(id) : len(block) : len(block)]
	}
	return clones
}

func (s *spoutLife) Reject(cause error, raw []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastProgress = s.now()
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
