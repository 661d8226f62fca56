package clusterstate

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"rainband/tests/testkit"
)

func TestCountsFollowTheirKeysThroughKillsAndRescaling(t *testing.T) {
	t.Parallel()
	onBothStores(t, func(t *testing.T, j *job) {
		j.send("submit").WantStatus(0)
		j.feed(300)
		j.awaitExact()
		if got := j.MustRun("state", "count", "count", "w7").Stdout; got != fmt.Sprintln(j.want["w7"]) {
			t.Errorf("w7 is %q, want %d", got, j.want["w7"])
		}
		j.Run("state", "count", "count", "absent").WantStatus(1).WantStderr("no committed key absent")
		j.Run("state", "count", "split").WantStatus(1).WantStderr("those with some are: count")

		j.feed(300)
		testkit.Must(t, syscall.Kill(j.children("count.py")[0], syscall.SIGKILL))
		j.feed(300)
		j.killWorkers()
		j.feed(300)
		j.MustRun("rebalance", "count", "-n", "3", "-e", "count=3")
		j.feed(300)
		j.edit("tasks: 3", "tasks: 5")
		j.send("update").WantStatus(0)
		j.feed(300)
		j.edit("parallelism: 2\n    tasks: 5", "parallelism: 1")
		j.send("update", "-w", "0").WantStatus(0)
		j.feed(300)
		j.awaitExact()
	})
}

func TestStateOutlivesItsTopologyUntilPurged(t *testing.T) {
	t.Parallel()
	onBothStores(t, func(t *testing.T, j *job) {
		j.send("submit").WantStatus(0)
		j.feed(100)
		j.awaitExact()
		j.MustRun("kill", "count")
		j.cluster.Nimbus.Kill()
		j.cluster.Nimbus.Start()
		j.awaitState()

		j.feed(100)
		j.send("submit").WantStatus(0).WantStderr("goes on from what it saved")
		j.awaitExact()

		j.MustRun("kill", "count", "--purge")
		j.Run("state", "count", "count").WantStatus(1).WantStderr("no topology named")
		j.Run("kill", "count", "--purge").WantStatus(1).WantStderr("no topology named")
		j.shared.Write("in.txt", "")
		testkit.Must(t, os.Remove(j.shared.Path("out.jsonl")))
		clear(j.want)
		j.feed(50)
		j.send("submit").WantStatus(0)
		j.awaitExact()
	})
}

func TestStateIsNotOrphanedOrDroppedUnasked(t *testing.T) {
	t.Parallel()
	j := newJob(t, startCluster(t, 1))
	j.send("submit").WantStatus(0)
	j.feed(100)
	j.awaitExact()
	original, code := j.Read("topology.yaml"), j.Read("count.py")

	for _, c := range []struct{ from, to, want string }{
		{"    state: true\n", "", "it has no `state`"},
		{"fields: [word]", "grouping: global", "no key would match"},
	} {
		j.edit(c.from, c.to)
		j.send("update").WantStatus(1).WantStderr(c.want, "--drop-state count")
		j.Write("topology.yaml", original)
	}
	j.send("update", "--drop-state", "cuont").WantStatus(1).WantStderr("names no component")
	j.send("update", "-c", "rainband.store.url=${env:STORE}").WantStatus(1).WantStderr("is in SQLite")

	j.Write("count.py", "raise SystemExit('broken')")
	j.send("update", "--drop-state", "count").WantStatus(1).WantStderr("Version 1 is running again")
	j.Write("count.py", code)
	j.feed(100)
	j.awaitExact()

	j.MustRun("kill", "count")
	j.edit("  count:\n", "  tally:\n")
	j.edit("from: count", "from: tally")
	j.send("submit").WantStatus(1).WantStderr("this version has no such bolt")
	j.Write("topology.yaml", original)
	j.send("submit", "--drop-state", "count").WantStatus(0)
	clear(j.want)
	j.feed(20)
	j.awaitState()
	j.killWorkers() // A drop happens once.
	j.feed(20)
	j.awaitState()
}

const copyTopology = `name: count
config: {topology.workers: 2, topology.state.checkpoint.interval.ms: 20}
spouts:
  lines: {use: file, with: {path: "${shared}/in.txt", shared: true, follow: false}}
bolts:
  sink: {use: file, with: {path: "${shared}/out.jsonl", shared: true}, inputs: [lines]}
`

func TestAStatelessTopologyKeepsItsPlaceUntilItIsSubmittedAfresh(t *testing.T) {
	t.Parallel()
	j := newJob(t, startCluster(t, 2))
	j.Write("topology.yaml", copyTopology)
	j.feed(100)
	wantLines := func(want int) {
		t.Helper()
		j.await("the input to end", func(s status) bool { return s.Ended })
		if got := strings.Count(j.shared.Read("out.jsonl"), "\n"); got != want {
			t.Fatalf("%d lines have been written, want %d", got, want)
		}
	}
	j.send("submit").WantStatus(0)
	wantLines(100)
	j.killWorkers()
	wantLines(100)
	j.MustRun("rebalance", "count", "-n", "1")
	wantLines(100)
	j.feed(10)
	j.send("update").WantStatus(0)
	wantLines(110)
	j.MustRun("kill", "count")
	j.send("submit").WantStatus(0)
	wantLines(220)

	j.MustRun("kill", "count")
	j.edit("follow: false", "follow: true")
	j.appendInput("the last\n")
	j.send("submit").WantStatus(0)
	testkit.WaitFor(t, "the last line", func() bool { return strings.Contains(j.shared.Read("out.jsonl"), "the last") })
	if got := strings.Count(j.shared.Read("out.jsonl"), "\n"); got != 221 {
		t.Errorf("%d lines have been written after an endless spout was submitted again, want 221", got)
	}
}
