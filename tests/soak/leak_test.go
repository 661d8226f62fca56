//go:build linux

package soak

import (
	"slices"
	"strings"
	"testing"
)

// The samples follow the records and not the clock, so the leak is as steep on a slow machine.
func TestTheSoakFindsALeakingBolt(t *testing.T) {
	t.Parallel()
	r := startRig(t)
	j := r.submit("leaky", exactlyOnce, "--var", "leak=100", "-c", "topology.state.checkpoint.interval.ms=50")
	var past history
	for range blocks {
		j.send(keys)
		j.awaitCounts()
		past.sample(r, j.arrived)
	}
	j.finish()
	all, leaks := past.judge()
	for _, leaked := range []resource{memory, openFiles} {
		if !slices.ContainsFunc(leaks, func(line string) bool {
			return strings.HasPrefix(line, leaked.name+" of leaky:") && strings.Contains(line, "count.py")
		}) {
			t.Errorf("no leak of %s was found in count.py:\n%s", leaked.name, strings.Join(all, "\n"))
		}
	}
}
