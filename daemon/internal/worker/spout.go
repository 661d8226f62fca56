package worker

import (
	"cmp"
	"time"

	"rainband/daemon/internal/config"
	"rainband/daemon/internal/worker/checkpoint"
	"rainband/multilang/component"
)

const (
	firstIdlePause = time.Millisecond
	maxIdlePause   = 50 * time.Millisecond
)

// spoutTask is what a spout task remembers across the lives of its component.
type spoutTask struct {
	// positions is where the next life starts.
	positions []component.Position
	// The keeper is told once that the spout has emitted, and once that it will emit no more.
	toldEmitted, toldStopped bool
}

// spoutLife drives one life of a spout. spout_output.go makes it the spout's [component.SpoutOutput].
type spoutLife struct {
	*life
	*spoutTask
	spout     component.Spout
	resumable component.Resumable // nil if it is not
	traits    component.SpoutTraits
	attached  chan struct{} // closed once traits and number are set
	active    bool
	// marked is when the position was last taken, and moved says that the spout has had a turn since.
	marked time.Time
	moved  bool

	// Guarded by task.mu.
	number         uint64
	inCall         bool
	lastProgress   time.Duration
	produced       int // in this turn
	emittedAny     bool
	unsavedIDs     []component.RecordID
	unsavedRecords uint64
	unsavedRuns    []completions
	committed      component.Position // that the spout has yet to hear of
	warned, closed bool
}

func (t *spoutTask) live(l *life) error {
	spout, err := l.flow.options.Factory.Spout(l.spec)
	if err != nil {
		return component.FatalError{Err: err}
	}
	s := &spoutLife{life: l, spoutTask: t, spout: spout, attached: make(chan struct{})}
	info := *l.info
	info.Positions = t.positions
	err = l.open(func() (config.Values, error) {
		s.traits, err = spout.Open(l.ctx, &info, s)
		return s.traits.Config, err
	})
	if err != nil {
		return err
	}
	if s.traits.Resumable {
		s.resumable, _ = spout.(component.Resumable)
	}
	l.finite.Store(s.traits.Finite)
	l.mu.Lock()
	s.number = l.origin.attach(s.traits)
	l.mu.Unlock()
	close(s.attached)
	err = l.serve(s, s.drive, spout.Close)
	l.Flush()
	l.mu.Lock()
	s.closed, l.life = true, nil
	l.mu.Unlock()
	l.origin.attach(component.SpoutTraits{})
	if s.traits.Fails && l.passed.Load() == 0 { // it may have died holding records that it meant to emit again
		l.exhausted.Store(false)
	}
	return err
}

func (s *spoutLife) drive() error {
	if s.flow.exactlyOnce && s.resumable == nil {
		return unfit("exactly-once needs a spout that can resume: define `position` and `seek`, or set `guarantee: at-least-once`")
	}
	s.markStarted()
	size := newSizer(cmp.Or(s.spec.Batch.Max, maxSpoutBatch), spoutCallTime, s.settings.Load().callTimeout)
	pace := newPacer(s.task)
	for emptyTurns := 0; s.alive(); {
		ending := s.ending()
		if err := s.setActive(s.flow.active.Load() && s.flow.ending.Load() == 0); err != nil {
			return err
		}
		mayEmit, retry, err := s.savePosition(ending)
		if err != nil {
			return err
		}
		var want int
		pace.heldBack = false
		if s.active && ending == 0 && mayEmit {
			var paced time.Time
			want, paced = pace.admit(size.limit, time.Now())
			retry = cmp.Or(paced, retry) // a pause is short, so it delays nothing else for long
		}
		request := s.origin.request(want)
		if request.Max+len(request.Acks)+len(request.Fails) == 0 {
			s.endIfSettled(ending)
			s.sleepPaced(pace, retry)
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

// ending returns the marker that the spout's tuples end with, or zero if it is to emit more.
func (s *spoutLife) ending() checkpoint.Marker {
	if s.exhausted.Load() {
		return checkpoint.Final
	}
	return checkpoint.Marker(s.flow.ending.Load())
}

// endIfSettled passes on the end once nothing of the task's own is outstanding.
func (s *spoutLife) endIfSettled(ending checkpoint.Marker) {
	s.mu.Lock()
	_, settled := s.origin.pending()
	settled = settled && ending != 0 && s.flushed()
	saved := !s.saving() && s.committed == nil && !s.origin.hasSafePosition()
	s.mu.Unlock()
	if settled && s.passed.Load() == 0 && !s.flow.exactlyOnce {
		s.passMarker(ending, nil)
	}
	if settled && saved && s.passed.Load() != 0 {
		s.markEnded()
	}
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
		if ended || len(request.Fails) > 0 { // a spout may take its end back to emit a failed record
			s.exhausted.Store(ended)
		}
		return err
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	produced, s.produced = s.produced, 0
	s.moved = s.moved || request.Max > 0 || produced > 0
	return produced, err
}

func (s *spoutLife) timed(call func() error) error {
	s.setInCall(true)
	s.blocked.SetLoad(1)
	err := call()
	s.blocked.SetLoad(0)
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
func (s *spoutLife) inHand() (int, bool) { return 0, s.inCall && s.passed.Load() != 0 }
func (s *spoutLife) keepsTotals() bool   { return false }
