//go:build linux && soak

package soak

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"rainband/tests/testkit"
)

const (
	// backlog is how many records each topology is sent ahead of its output, so that it is never short of work.
	backlog = 200_000
	// samplePause separates samples.
	samplePause = 2 * time.Second
)

// patient keeps a busy machine from restarting anything, which would hide a leak.
var patient = []string{
	"storm.zookeeper.session.timeout: 20000", "nimbus.supervisor.timeout.secs: 600", "supervisor.worker.timeout.secs: 600",
	"rainband.peer.timeout.secs: 600", "topology.message.timeout.secs: 600", "rainband.checkpoint.timeout.secs: 600",
}

// TestSoak lasts for RAINBAND_SOAK. With RAINBAND_SOAK_LEAK, a bolt leaks once in that many tuples, and it must fail.
func TestSoak(t *testing.T) {
	length, err := time.ParseDuration(cmp.Or(os.Getenv("RAINBAND_SOAK"), "30m"))
	testkit.Must(t, err)
	r, leak := startRig(t, patient...), "leak="+cmp.Or(os.Getenv("RAINBAND_SOAK_LEAK"), "0")
	jobs := []*job{r.submit(exactlyOnce, exactlyOnce, "--var", leak), r.submit(atLeastOnce, atLeastOnce, "--var", leak)}

	var past history
	began := time.Now()
	for time.Since(began) < length {
		load(jobs, time.Now().Add(samplePause))
		past.sample(r, jobs[0].arrived+jobs[1].arrived)
	}
	elapsed := time.Since(began)
	for _, j := range jobs {
		t.Logf("%s: %d records in %s, %.0f a second", j.name, j.arrived, elapsed.Round(time.Second), float64(j.arrived)/elapsed.Seconds())
	}
	r.judge(&past, elapsed)
	for _, j := range jobs {
		j.finish()
		t.Logf("%s: all %d records arrived, and %d were repeated", j.name, j.sent, j.repeats)
	}
}

// load keeps the backlogs full until a time.
func load(jobs []*job, until time.Time) {
	for tick := time.Tick(50 * time.Millisecond); time.Now().Before(until); <-tick {
		for _, j := range jobs {
			j.read()
			if wanted := backlog - (j.sent - j.arrived); wanted > 0 {
				j.send(wanted)
			} else if time.Since(j.lastSent) > longestStall {
				j.t.Fatalf("%s has stalled:\n%s", j.name, j.client.Run("status", j.name).Stdout)
			}
		}
	}
}

func (r *rig) judge(past *history, elapsed time.Duration) {
	if past.rounds < 2*blocks {
		r.t.Fatalf("%d samples are too few for a trend", past.rounds)
	}
	var failures float64
	cpu := total(r.metrics(r.daemons[0]), "rainband_child_cpu_seconds_total")
	for _, supervisor := range r.daemons[1:] {
		metrics := r.metrics(supervisor)
		failures += total(metrics, "rainband_worker_failures_total")
		cpu += total(metrics, "rainband_worker_cpu_seconds_total")
	}
	if failures > 0 {
		r.t.Errorf("workers or components were restarted %.0f times, which would hide a leak", failures)
	}
	all, leaks := past.judge()
	r.t.Logf("workers and components used %.2f cores; %d gauges, %d samples:\n%s", cpu/elapsed.Seconds(), len(all), past.rounds, strings.Join(all, "\n"))
	for _, leak := range leaks {
		r.t.Errorf("not flat: %s", leak)
	}
	var table strings.Builder
	for _, g := range past.lasting() {
		fmt.Fprintf(&table, "%s of %s\t%.1f\n", g.name, g.owner, past.byProgress(g))
	}
	path := testkit.Path(".tools", "soak-samples.txt")
	testkit.Must(r.t, os.WriteFile(path, []byte(table.String()), 0o600))
	r.t.Log("the samples are in", path)
}
