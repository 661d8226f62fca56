package nimbus

import (
	"context"
	"time"

	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/nimbus/lifecycle"
)

const (
	// The pause between the rounds of a drain doubles from the first to the last.
	firstDrainPause = 10 * time.Millisecond
	lastDrainPause  = 500 * time.Millisecond
	// spreadDelay lets machines that start together all arrive before a topology moves.
	spreadDelay = 2 * time.Second
)

// An errand is work for a topology that needs its supervisors, and so cannot hold up the monitor.
// It runs for as long as the topology stays at the point that its key describes.
type errandKey struct {
	topologyID, changeID string
	generation           int
	phase                cluster.Phase
}

func keyOf(state lifecycle.State) errandKey {
	key := errandKey{topologyID: state.Topology.ID, generation: state.Assignment.Generation, phase: state.Assignment.Phase}
	if state.Topology.Change != nil {
		key.changeID = state.Topology.Change.ID
	}
	return key
}

// runErrands starts the errands that topologies now need, and cancels the others.
func (m *monitor) runErrands(gains map[string]string) {
	needed := map[errandKey]context.CancelFunc{}
	for name, state := range m.states {
		errand := m.drain
		if gain := gains[name]; gain != "" && state.Movable(m.facts) {
			errand = func(ctx context.Context, state lifecycle.State) { m.spread(ctx, state, gain) }
		} else if state.Assignment.Phase != cluster.Draining {
			continue
		}
		key := keyOf(state)
		if needed[key] = m.errands[key]; needed[key] == nil {
			var ctx context.Context
			ctx, needed[key] = context.WithCancel(m.term)
			go errand(ctx, state)
		}
		delete(m.errands, key)
	}
	for _, cancel := range m.errands {
		cancel()
	}
	m.errands = needed
}

// conclude applies an errand's result, unless the errand has been cancelled. If the term ends first,
// the next leader runs the errand again.
func (m *monitor) conclude(ctx context.Context, name string, apply func(lifecycle.State) (lifecycle.State, error)) {
	_ = m.change(name, func(state lifecycle.State) (lifecycle.State, error) {
		if ctx.Err() != nil {
			return state, ctx.Err()
		}
		return apply(state)
	})
}

// drain waits until a topology has drained or its wait is over.
func (m *monitor) drain(ctx context.Context, state lifecycle.State) {
	change := state.Topology.Change
	waiting, giveUp := context.WithCancel(ctx)
	defer giveUp()
	deadline := time.AfterFunc(change.Wait, giveUp)
	defer deadline.Stop()
	var previous activity
	drained := false
	for pause := firstDrainPause; !drained && sleep(waiting, pause); pause = min(2*pause, lastDrainPause) {
		now := m.probe(waiting, state)
		drained = now.quiet && now == previous
		if change.Patient && now.total > previous.total {
			deadline.Reset(change.Wait)
		}
		if previous = now; now.quiet {
			pause = firstDrainPause
		}
	}
	m.conclude(ctx, state.Name(), func(state lifecycle.State) (lifecycle.State, error) { return state.EndDrain(drained), nil })
}

// spread gives a topology a better set of slots. One whose input has ended has no work to spread.
func (m *monitor) spread(ctx context.Context, state lifecycle.State, gain string) {
	if !sleep(ctx, spreadDelay) || m.probe(ctx, state).quiet {
		return
	}
	m.conclude(ctx, state.Name(), func(state lifecycle.State) (lifecycle.State, error) {
		m.log.Info("moving tasks", "topology", state.Name(), "reason", gain)
		change := newChange(state, cluster.RandomID(), cluster.Spread, nil)
		change.Next = &state.Assignment.Version
		return state.Begin(change)
	})
}

// sleep returns false if ctx ended first.
func sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-time.After(duration):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
