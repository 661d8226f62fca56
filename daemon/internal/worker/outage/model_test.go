package outage

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"
)

// scenario is a spout and the tasks of one bolt, run on a clock that jumps from one event to the next.
type scenario struct {
	records, tasks, limit, attempts int
	// gap is the time between records, work the longest attempt, and transit how long news takes.
	gap, work, transit, maxBackoff time.Duration
	// barriers is the time between those of exactly-once, which has one task that retries before it takes input.
	barriers time.Duration
	poison   func(number int) bool
	// The bolt is down for outage, from when it starts on record downAt.
	downAt int
	outage time.Duration
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// randomScenario gives every task a new record more often than Quiet, and has neither poison nor an outage.
func randomScenario(r *rand.Rand) scenario {
	const ms = time.Millisecond
	s := scenario{
		records: 250, tasks: pick(r, 1, 1, 2, 5), limit: pick(r, 5, 20), attempts: pick(r, 2, 3, 3, 6),
		work: pick(r, ms, 30*ms, 700*ms, 30000*ms), maxBackoff: pick(r, 100*ms, 5000*ms), poison: func(int) bool { return false },
	}
	s.gap = pick(r, 0, ms, 150*ms, 1800*ms) / time.Duration(s.tasks)
	if s.tasks == 1 && r.IntN(2) == 0 {
		s.barriers = pick(r, 50*ms, 1000*ms)
	} else {
		s.transit = pick(r, 0, 3*ms, 400*ms)
	}
	return s
}

type record struct {
	number  int
	history History
	past    Past
	due     time.Duration
}

type task struct {
	Watch
	busy bool
	// retries come before input, and behind is the input that follows a barrier.
	retries, input, behind []*record
}

type event struct {
	at  time.Duration
	act func()
}

type model struct {
	scenario
	random *rand.Rand
	policy Policy
	now    time.Duration
	events []event

	judge   Judge
	bolts   []task
	waiting []*record
	// emitted counts the records that the spout has given, and failed those of them that are unsettled and have failed.
	emitted, failed int
	downUntil       time.Duration
	atBarrier       bool

	succeeded int
	condemned []*record
	paused    bool
	// postponed counts the barriers since the last commit that followed a success, and mostPostponed is its peak.
	postponed, mostPostponed, succeededAtBarrier int
}

// run ends when every record has settled, or when the deadline has passed.
func (s scenario) run(r *rand.Rand, deadline time.Duration) *model {
	m := &model{scenario: s, random: r, bolts: make([]task, s.tasks)}
	m.policy = Policy{s.attempts, func(failures int) time.Duration {
		return min(100*time.Millisecond<<min(max(failures-1, 0), 10), s.maxBackoff)
	}}
	if s.barriers > 0 {
		m.after(s.barriers, func() { m.atBarrier = true })
	}
	for !m.settled() && m.now < deadline {
		next := min(m.replay(), m.emit(), deadline)
		for id := range m.bolts {
			m.serve(id)
		}
		if len(m.events) == 0 || m.events[0].at > next {
			m.now = next
			continue
		}
		first := m.events[0]
		m.now, m.events = first.at, m.events[1:]
		first.act()
	}
	return m
}

func (m *model) settled() bool { return m.succeeded+len(m.condemned) == m.records }

func (m *model) String() string {
	return fmt.Sprintf("%+v: at %s, %d have succeeded and %d are dead", m.scenario, m.now, m.succeeded, len(m.condemned))
}

func (m *model) after(pause time.Duration, act func()) {
	at := m.now + pause
	place, _ := slices.BinarySearchFunc(m.events, at+1, func(e event, at time.Duration) int { return int(e.at - at) })
	m.events = slices.Insert(m.events, place, event{at, act})
}

const never = time.Duration(1 << 62)

// emit gives out the records that have come, and returns when the next one does.
func (m *model) emit() time.Duration {
	for ; m.emitted < m.records; m.emitted++ {
		if comes := time.Duration(m.emitted) * m.gap; comes > m.now {
			return comes
		}
		if m.judge.Admit(1) == 0 {
			break
		}
		queue := &m.bolts[m.emitted%m.tasks].input
		if m.atBarrier {
			queue = &m.bolts[0].behind
		}
		*queue = append(*queue, &record{number: m.emitted})
	}
	return never
}

// replay sends the failed records that are due, and returns when to look again.
func (m *model) replay() time.Duration {
	if out, _ := m.judge.Outage(); out != 0 {
		m.paused = true
		var first *History
		if len(m.waiting) > 0 {
			first = &m.waiting[0].history
		}
		try, wait := m.judge.Probe(m.policy, first, m.now)
		if try {
			m.replayFirst()
		}
		return m.now + wait
	}
	for len(m.waiting) > 0 {
		if due := m.waiting[0].due; due > m.now {
			return due
		}
		m.replayFirst()
	}
	return never
}

func (m *model) replayFirst() {
	queue := &m.bolts[m.random.IntN(m.tasks)].input
	if m.barriers > 0 {
		queue = &m.bolts[0].retries
	}
	*queue, m.waiting = append(*queue, m.waiting[0]), m.waiting[1:]
}

func (m *model) serve(id int) {
	t := &m.bolts[id]
	if m.atBarrier && !t.busy && len(t.retries)+len(t.input) == 0 {
		m.offerBarrier(t)
	}
	queue := &t.input
	if len(t.retries) > 0 {
		queue = &t.retries
	}
	if t.busy || len(*queue) == 0 {
		return
	}
	r, began := (*queue)[0], m.now
	*queue, t.busy = (*queue)[1:], true
	if r.number == m.downAt && r.past == Fresh {
		m.downUntil = m.now + m.outage
	}
	fails := m.now < m.downUntil || m.poison(r.number)
	m.after(m.work/2+time.Duration(m.random.Int64N(int64(m.work/2))), func() {
		if t.busy = false; fails {
			m.fail(id, r, began)
		} else {
			t.Succeeded(began)
			m.after(m.transit, func() { m.succeed(r) })
		}
	})
}

func (m *model) offerBarrier(t *task) {
	out, _ := m.judge.Outage()
	if m.failed > 0 && out == 0 && (!m.judge.InDoubt(m.now) || !t.MayPostpone()) {
		return
	}
	t.PassedBarrier()
	if m.failed == 0 {
		t.Committed()
		m.postponed = 0
	} else if m.succeeded > m.succeededAtBarrier {
		m.postponed++
	}
	m.mostPostponed, m.succeededAtBarrier = max(m.mostPostponed, m.postponed), m.succeeded
	t.input, t.behind, m.atBarrier = t.behind, nil, false
	m.after(m.barriers, func() { m.atBarrier = true })
}

func (m *model) succeed(r *record) {
	if m.succeeded++; r.past == Suspect {
		m.failed--
		m.judge.Resume()
	}
}

func (m *model) fail(id int, r *record, began time.Duration) {
	t := &m.bolts[id]
	more := slices.ContainsFunc(t.input, func(r *record) bool { return r.past == Fresh }) || (len(t.behind) > 0 && t.MayPostpone())
	t.Failed(r.past, m.limit, m.now)
	if r.past == Fresh {
		m.failed++
	}
	r.past = Suspect
	failure := Failure{Task: id + 1, Alone: true, Report: t.Report(began, m.now, more)}
	m.after(m.transit, func() {
		wait, condemned := m.judge.Rule(&r.history, failure, m.policy, m.now)
		if r.due = m.now + wait; condemned {
			m.condemned, m.failed = append(m.condemned, r), m.failed-1
			return
		}
		m.waiting = append(m.waiting, r)
		slices.SortStableFunc(m.waiting, func(a, b *record) int { return int(a.due - b.due) })
	})
}
