package nimbus

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/config"
	"rainband/daemon/internal/nimbus/lifecycle"
	"rainband/daemon/internal/nimbus/scheduler"
)

// The errors of a request that meets the end of a term: before it was looked at, and after.
var (
	errNotLeading = errors.New("this Nimbus has just stopped leading")
	errUncertain  = errors.New("the store was lost while the change was being saved")
)

// monitor is the leader's state for one term.
type monitor struct {
	// term ends when this Nimbus stops leading.
	term      context.Context
	ledger    ledger
	client    *http.Client
	log       *slog.Logger
	requests  chan request
	published atomic.Pointer[snapshot]

	// What follows belongs to the goroutine of run.
	supervisorViews <-chan map[string]*cluster.Supervisor
	beatViews       <-chan map[string]*cluster.Beat
	states          map[string]lifecycle.State
	fleet           *fleet
	facts           lifecycle.Facts
	errands         map[errandKey]context.CancelFunc
	// due is when time alone may call for another pass.
	due time.Time
	// sweepErrors says that a generation has ended since the last sweep.
	sweepErrors bool
}

// snapshot is the monitor's state after a pass. It never changes; stale is closed once there is a newer one.
type snapshot struct {
	states      map[string]lifecycle.State
	supervisors map[string]*cluster.Supervisor
	beats       map[string]*cluster.Beat
	stale       chan struct{}
}

// request changes one topology. apply is given its state, which is zero if the name is free.
type request struct {
	name   string
	apply  func(lifecycle.State) (lifecycle.State, error)
	answer chan error
}

// newMonitor reads the cluster, and makes the first pass.
func (n *Nimbus) newMonitor(term context.Context, fence cluster.Op) (*monitor, error) {
	conf, log := n.options.Config, n.options.Log
	m := &monitor{
		term: term, ledger: ledger{n.store, fence}, client: n.client, log: log, requests: make(chan request),
		supervisorViews: cluster.Supervisors.Watch(term, n.store, log),
		beatViews:       cluster.Workerbeats.Watch(term, n.store, log),
		errands:         map[errandKey]context.CancelFunc{}, sweepErrors: true,
	}
	var err error
	if m.states, err = m.ledger.load(term); err != nil {
		return nil, err
	}
	m.fleet = newFleet(config.SupervisorTimeout.Get(conf), m.states, time.Now())
	m.fleet.see(<-m.supervisorViews, time.Now())
	m.facts = lifecycle.Facts{Beats: <-m.beatViews, Gone: m.fleet.isGone, Leading: time.Now(), Limits: lifecycle.Limits{
		Launch: config.LaunchTimeout.Get(conf), Placement: m.fleet.timeout, Probation: config.UpdateProbation.Get(conf),
	}}
	return m, m.pass(m.states)
}

// run makes a pass after each event, until the term ends or a write fails.
func (m *monitor) run() (err error) {
	for err == nil {
		var timer <-chan time.Time
		if !m.due.IsZero() {
			timer = time.After(time.Until(m.due))
		}
		select {
		case supervisors := <-m.supervisorViews:
			m.fleet.see(supervisors, time.Now())
		case m.facts.Beats = <-m.beatViews:
		case <-timer:
		case <-m.term.Done():
		case asked := <-m.requests:
			err = m.serve(asked)
			continue
		}
		err = m.pass(m.states)
	}
	return err
}

// serve answers a request. It returns only an error that ends the term.
func (m *monitor) serve(asked request) error {
	next, err := asked.apply(m.states[asked.name])
	if err != nil {
		asked.answer <- err
		return nil
	}
	wanted := maps.Clone(m.states)
	wanted[asked.name] = next
	err = m.pass(wanted)
	if errors.Is(err, cluster.ErrUnavailable) || errors.Is(err, cluster.ErrConflict) || errors.Is(err, errDeposed) {
		asked.answer <- errUncertain
	} else {
		asked.answer <- err
	}
	return err
}

// change has the monitor apply a change to a topology, and returns once the result is saved.
func (m *monitor) change(name string, apply func(lifecycle.State) (lifecycle.State, error)) error {
	asked := request{name: name, apply: apply, answer: make(chan error, 1)}
	select {
	case m.requests <- asked:
		return <-asked.answer
	case <-m.term.Done():
		return errNotLeading
	}
}

func (m *monitor) view() *snapshot { return m.published.Load() }

// pass advances and places every topology, starting from wanted, and saves what then differs from m.states.
func (m *monitor) pass(wanted map[string]lifecycle.State) error {
	if m.term.Err() != nil {
		return context.Cause(m.term) // closed watches look like an empty cluster
	}
	m.facts.Now = time.Now()
	var gone []string
	if gone, m.due = m.fleet.expire(m.facts.Now); len(gone) > 0 {
		m.log.Warn("supervisors have been away too long; their tasks may move", "supervisors", gone)
	}
	states := oldestFirst(wanted)
	jobs := make([]scheduler.Job, len(states))
	for i, state := range states {
		advanced, due := state.Advance(m.facts)
		states[i], jobs[i], m.due = advanced, advanced.Job(), earliest(m.due, due)
	}
	saved, gains := make(map[string]lifecycle.State, len(states)), map[string]string{}
	for i, plan := range scheduler.Plan(m.fleet.machines, jobs) {
		state := states[i].Place(plan, m.fleet.live, m.facts)
		if err := m.save(state); err != nil {
			return err
		}
		if !state.Removed {
			saved[state.Name()], gains[state.Name()] = state, plan.Gain
		}
	}
	m.states = saved
	m.publish()
	m.runErrands(gains)
	return m.sweep()
}

func oldestFirst(states map[string]lifecycle.State) []lifecycle.State {
	return slices.SortedFunc(maps.Values(states), func(a, b lifecycle.State) int {
		return cmp.Or(a.Topology.Submitted.Compare(b.Topology.Submitted), cmp.Compare(a.Topology.ID, b.Topology.ID))
	})
}

func (m *monitor) save(next lifecycle.State) error {
	old := m.states[next.Name()]
	wrote, err := m.ledger.save(m.term, old, next)
	if err != nil {
		return err
	}
	if wrote || len(old.Waiting) != len(next.Waiting) {
		m.due = m.facts.Now // one step may allow another
		m.sweepErrors = m.sweepErrors || next.Removed || old.Assignment.Generation != next.Assignment.Generation
		m.logStep(old, next)
	}
	return nil
}

func (m *monitor) logStep(old, next lifecycle.State) {
	log := m.log.With("topology", next.Name())
	if outcome := next.Topology.Outcome; outcome != old.Topology.Outcome && outcome.Error+outcome.Note != "" {
		log.Warn("a change has ended with a remark", "error", outcome.Error, "note", outcome.Note)
	}
	if next.Removed {
		log.Info("removed")
		return
	}
	log.Info(next.Stage(), "status", next.Status(), "generation", next.Assignment.Generation, "workers", len(next.Assignment.Workers))
	for _, waiting := range next.Waiting {
		log.Warn("tasks are waiting", "component", waiting.Component, "reason", waiting.Reason)
	}
}

func (m *monitor) publish() {
	next := &snapshot{states: m.states, supervisors: m.fleet.live, beats: m.facts.Beats, stale: make(chan struct{})}
	if previous := m.published.Swap(next); previous != nil {
		close(previous.stale)
	}
}

func (m *monitor) sweep() error {
	err := m.ledger.sweepBeats(m.term, m.states, m.facts.Beats)
	if err == nil && m.sweepErrors {
		m.sweepErrors = false
		err = m.ledger.sweepErrors(m.term, m.states)
	}
	return err
}
