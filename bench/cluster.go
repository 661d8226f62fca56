package main

import (
	"slices"
	"strconv"
	"syscall"
	"time"

	"rainband/tests/testkit"
)

// startCluster starts Nimbus and one supervisor for a project's commands, and returns the supervisor.
func startCluster(t *trial, p *testkit.Project) *testkit.Daemon {
	c := testkit.StartCluster(t, 0)
	c.Join(p)
	supervisor := c.NewSupervisor(2)
	supervisor.Machine.PrependPath(testkit.PythonBin(t))
	supervisor.Start()
	supervisor.WaitForOutput("joined the cluster")
	return supervisor
}

// meteredCount is the SDK's word count with a meter for its count step.
func meteredCount(t *trial, in *input) (*testkit.Project, *meter) {
	p := t.project("sdk")
	t.add(p, "topology.yaml", testkit.Path("bench", "components", "metered.yaml"))
	t.add(p, "count.py", p.Path("metered_count.py"))
	return p, newMeter(t, p, in)
}

func benchWorkers(b *bench) {
	on := func(name string, workers int) contestant {
		return contestant{name, min(b.runs, 3), func(t *trial) []float64 {
			in := b.corpus.input(t, 3*b.words)
			p, meter := meteredCount(t, in)
			supervisor := startCluster(t, p)
			p.MustRun("submit", ".", "--var", "input="+in.path, "-c", "topology.workers="+strconv.Itoa(workers))
			if running := len(supervisor.Workers()); running != workers {
				t.Fatalf("%d workers are running, not %d", running, workers)
			}
			supervisor.WaitFor("every word to be counted", meter.finished)
			_, rates := meter.read()
			return rates
		}}
	}
	figures := b.contest(wordsPerSecond, on("One worker", 1), on("Two workers", 2))
	b.report.atLeast("Two workers against one", figures[1].over(figures[0]), 0.75)
}

func benchSubmit(b *bench) {
	figures := b.contest(milliseconds, contestant{"The word count on two workers", min(b.runs, 3), func(t *trial) []float64 {
		in := b.corpus.input(t, b.words/100)
		p, meter := meteredCount(t, in)
		supervisor := startCluster(t, p)
		started := time.Now()
		p.MustRun("submit", ".", "--var", "input="+in.path, "-c", "topology.workers=2")
		supervisor.WaitFor("every word to be counted", meter.finished)
		first, _ := meter.read()
		return []float64{millis(first.Sub(started))}
	}})
	b.report.atMost("Submit to first tuple", figures[0], 1500)
}

// arrival is a line that components/resume/sink.py writes for each tuple. Times are nanoseconds since 1970.
type arrival struct {
	Number                  int
	Sent, Arrived           int64
	SpoutWorker, BoltWorker int
}

func benchResume(b *bench) {
	figures := b.contest(milliseconds,
		b.resumeAfterKilling("The spout's worker", func(a arrival) int { return a.SpoutWorker }),
		b.resumeAfterKilling("The bolt's worker", func(a arrival) int { return a.BoltWorker }),
	)
	b.report.atMost("Resuming after kill -9 on the spout's worker", figures[0], 3000)
	b.report.atMost("Resuming after kill -9 on the bolt's worker", figures[1], 3000)
}

func (b *bench) resumeAfterKilling(name string, worker func(arrival) int) contestant {
	const settled = 100 // tuples before the kill
	return contestant{name, min(b.runs, 3), func(t *trial) []float64 {
		p := t.project("resume")
		supervisor := startCluster(t, p)
		p.MustRun("submit", ".", "--var", "arrivals="+p.Path("arrivals"))
		var all []arrival
		await := func(what string, condition func() bool) {
			supervisor.WaitFor(what, func() bool {
				all = testkit.Records[arrival](t, p.Read("arrivals"))
				return condition()
			})
		}
		await("tuples to flow", func() bool { return len(all) >= settled })
		victim := worker(all[0])
		if all[0].SpoutWorker == all[0].BoltWorker || !slices.Contains(supervisor.Workers(), victim) {
			t.Fatalf("the spout and the bolt should each have a worker: %+v", all[0])
		}
		killed := time.Now()
		t.check(syscall.Kill(victim, syscall.SIGKILL))

		isNew := func(a arrival) bool { return worker(a) != victim && a.Sent > killed.UnixNano() }
		await("a tuple sent after the kill", func() bool { return slices.ContainsFunc(all, isNew) })
		resumed := all[slices.IndexFunc(all, isNew)]
		await("every earlier tuple of that spout", func() bool { return noneMissing(all, resumed) })
		return []float64{millis(time.Unix(0, resumed.Arrived).Sub(killed))}
	}}
}

// noneMissing reports whether all that last's spout sent before it has arrived.
func noneMissing(all []arrival, last arrival) bool {
	seen := map[int]bool{}
	for _, a := range all {
		if a.SpoutWorker == last.SpoutWorker && a.Number < last.Number {
			seen[a.Number] = true
		}
	}
	return len(seen) == last.Number
}
