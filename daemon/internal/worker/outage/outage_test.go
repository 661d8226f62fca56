package outage

import (
	"math/rand/v2"
	"testing"
	"time"
)

func forSeeds(t *testing.T, check func(r *rand.Rand, s scenario) (m *model, complaint string)) {
	t.Helper()
	for seed := range uint64(600) {
		r := rand.New(rand.NewPCG(seed, 0))
		if m, complaint := check(r, randomScenario(r)); complaint != "" {
			t.Fatalf("seed %d: %s: %v", seed, complaint, m)
		}
	}
}

// bound is linear in the input: enough for it to come, and for each record to be tried several times over.
func (s scenario) bound() time.Duration {
	return 2*s.outage + time.Minute + time.Duration(s.records)*(s.gap+time.Duration(s.attempts+3)*s.work)
}

// verdict says what is wrong with the end of a run, if anything.
func (m *model) verdict() string {
	for _, r := range m.condemned {
		if !m.poison(r.number) {
			return "a good record was dead-lettered"
		}
		if r.history.Attempts < m.attempts {
			return "a record was denied some of its attempts"
		}
	}
	if !m.settled() {
		return "records are still unsettled"
	}
	return ""
}

func (s *scenario) addOutage(r *rand.Rand) {
	s.downAt, s.outage = pick(r, 0, 1, r.IntN(100)), pick(r, 50*time.Millisecond, time.Second, 10*time.Second, 20*time.Minute)
}

func TestNoGoodRecordIsDeadLetteredInAnOutage(t *testing.T) {
	forSeeds(t, func(r *rand.Rand, s scenario) (*model, string) {
		s.addOutage(r)
		m := s.run(r, s.bound())
		if lasting := s.outage > time.Minute && s.work < time.Second; lasting && !m.paused {
			return m, "input was never paused"
		}
		return m, m.verdict()
	})
}

func TestPoisonIsDeadLetteredInBoundedTime(t *testing.T) {
	forSeeds(t, func(r *rand.Rand, s scenario) (*model, string) {
		every, from := 2+r.IntN(30), r.IntN(100)
		s.poison = pick(r,
			func(n int) bool { return n == from },
			func(n int) bool { return n >= s.records-3 },
			func(n int) bool { return n >= from && n < from+60 },
			func(n int) bool { return n/s.tasks%every == 0 })
		s.gap = pick(r, s.gap, s.gap, 10*time.Second)
		m := s.run(r, s.bound())
		if !m.paused && m.mostPostponed > maxSpells {
			return m, "a commit was put off too often"
		}
		return m, m.verdict()
	})
}

func TestPoisonAndAnOutageAreToldApart(t *testing.T) {
	forSeeds(t, func(r *rand.Rand, s scenario) (*model, string) {
		s.addOutage(r)
		s.poison = func(n int) bool { return n%37 == 5 }
		m := s.run(r, s.bound())
		return m, m.verdict()
	})
}

func TestLonePoisonGetsJustItsAttempts(t *testing.T) {
	forSeeds(t, func(r *rand.Rand, s scenario) (*model, string) {
		s.tasks, s.attempts = 1, 1+r.IntN(5)
		bad := pick(r, 0, 100, s.records-1)
		s.poison = func(n int) bool { return n == bad }
		s.gap, s.work = 0, time.Millisecond
		m := s.run(r, time.Minute)
		if len(m.condemned) != 1 || m.condemned[0].history.Attempts != s.attempts {
			return m, "the attempts are not those of the policy"
		}
		return m, ""
	})
}

func TestWorkThatBeganBeforeTheFailuresDoesNotEndAnOutage(t *testing.T) {
	var w Watch
	w.Failed(Fresh, 2, 10)
	w.Failed(Fresh, 2, 11)
	if w.Succeeded(9); w.Report(12, 12, false).State != Out {
		t.Error("an earlier success ended it")
	}
	if w.Succeeded(12); w.Report(13, 13, false).State != Working {
		t.Error("a later success did not end it")
	}
}

func TestOnlyAFreshRecordStartsAStreak(t *testing.T) {
	var w Watch
	for i, step := range []struct {
		past Past
		want State
	}{{Suspect, Working}, {Narrowed, Doubting}, {Narrowed, Doubting}, {Fresh, Doubting}, {Suspect, Doubting}, {Narrowed, Out}} {
		if w.Failed(step.past, 2, 0); w.Report(0, 0, false).State != step.want {
			t.Errorf("step %d leads to %+v", i, w)
		}
	}
}
