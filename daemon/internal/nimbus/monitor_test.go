package nimbus

import (
	"fmt"
	"log/slog"
	"testing"
	"time"

	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/nimbus/lifecycle"
)

// BenchmarkPass is what each event costs a leader with 1,000 supervisors and 50,000 running tasks.
func BenchmarkPass(b *testing.B) {
	store := openStore(b).Connect()
	_, fence, err := stand(b.Context(), store, &cluster.Nimbus{ID: "leader"})
	check(b, err)
	m, err := (&Nimbus{store: store, options: Options{Log: slog.New(slog.DiscardHandler)}}).newMonitor(b.Context(), fence)
	check(b, err)
	m.fleet.see(thousandSupervisors(), time.Now())
	submitted := map[string]lifecycle.State{}
	for i := range 500 {
		state := newState(fmt.Sprint("topology-", i), 100, 8)
		submitted[state.Name()] = state
	}
	check(b, m.pass(submitted))
	m.facts.Beats = map[string]*cluster.Beat{}
	for _, state := range m.states {
		for _, w := range state.Assignment.Workers {
			m.facts.Beats[w.ID] = &cluster.Beat{State: cluster.WorkerReady}
		}
	}
	check(b, m.pass(m.states))
	if status := m.states["topology-499"].Status(); status != "ACTIVE" || len(m.facts.Beats) != 4000 {
		b.Fatalf("the last topology is %s, and there are %d workers", status, len(m.facts.Beats))
	}
	for b.Loop() {
		check(b, m.pass(m.states))
	}
}
