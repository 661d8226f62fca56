package cluster

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"rainband/tests/testkit"
)

// feed writes the input of the lines topology, and checks its output.
type feed struct {
	*deployed
	lines int
}

func (f *feed) written() map[string]bool {
	written := map[string]bool{}
	for _, record := range testkit.Records[struct{ Line string }](f.t, f.shared.Read("out.jsonl")) {
		written[record.Line] = true
	}
	return written
}

func (f *feed) add(count int) {
	var text strings.Builder
	for range count {
		fmt.Fprintln(&text, "line", f.lines)
		f.lines++
	}
	f.shared.Append("in.txt", text.String())
}

// through causes a fault while lines are in flight, adds more, and waits until none is missing.
func (f *feed) through(what string, fault func()) {
	f.t.Helper()
	before := f.lines
	f.add(2000)
	testkit.WaitFor(f.t, "lines to flow before "+what, func() bool { return len(f.written()) > before })
	fault()
	f.add(200)
	testkit.WaitFor(f.t, "every line after "+what, func() bool {
		written := f.written()
		for i := range f.lines {
			if !written[fmt.Sprintf("LINE %d SEEN", i)] {
				return false
			}
		}
		return true
	})
}

func TestNoLineIsMissedAsEachPartIsKilled(t *testing.T) {
	t.Parallel()
	cluster := testkit.StartCluster(t, 2, "nimbus.supervisor.timeout.secs: 600") // No task is to move, however slow the lines are.
	f := &feed{deployed: deploy(t, cluster, "lines")}
	reader, other := f.pair("lines")
	if f.supervisorOf(reader) == f.supervisorOf(other) {
		t.Fatal("both workers are on one supervisor")
	}
	f.through("a worker is killed", func() { f.signal(other, syscall.SIGKILL) })

	_, other = f.pair("lines")
	f.through("a supervisor is killed", f.supervisorOf(other).Kill)
	f.supervisorOf(other).Start()
	f.supervisorOf(other).WaitForOutput("adopted a worker")

	f.through("Nimbus is killed", cluster.Nimbus.Kill)
	cluster.Nimbus.Start()

	f.through("ZooKeeper is killed", cluster.ZooKeeper.Kill)
	cluster.ZooKeeper.Start()

	if nowReader, nowOther := f.pair("lines"); nowReader.PID != reader.PID || nowOther.PID != other.PID {
		t.Errorf("workers %d and %d were replaced by %d and %d", reader.PID, other.PID, nowReader.PID, nowOther.PID)
	}
	f.through("the spout's worker is killed", func() { f.signal(reader, syscall.SIGKILL) })

	f.MustRun("kill", "lines")
	for _, supervisor := range cluster.Supervisors {
		testkit.WaitFor(t, "every worker and child to end", func() bool { return len(supervisor.Family()) == 0 })
	}
}

func TestSendersResumeWhenAFullWorkerIsKilled(t *testing.T) {
	t.Parallel()
	d := deploy(t, testkit.StartCluster(t, 2), "numbers", "-c", "rainband.queue.max.bytes=256")
	d.awaitFlow()
	d.shared.Write("hold", "")
	_, full := d.pair("source")
	var last int
	d.await("the spout to be held back by a full queue", func(s status) bool {
		pending, queued := last, false
		for _, component := range s.Components {
			if component.ID == "source" {
				last = component.Pending
			}
		}
		for _, w := range s.Workers {
			queued = queued || w.PID == full.PID && slices.ContainsFunc(w.Report.Tasks, func(task taskStatus) bool { return task.Queued > 0 })
		}
		return queued && pending == last
	})
	d.signal(full, syscall.SIGKILL)
	testkit.Must(t, os.Remove(d.shared.Path("hold")))
	d.awaitFlow()
}

func TestAFrozenWorkerIsReplaced(t *testing.T) {
	t.Parallel()
	d := deploy(t, testkit.StartCluster(t, 2, "supervisor.worker.timeout.secs: 6"), "numbers", "-c", "rainband.peer.timeout.secs=1")
	_, frozen := d.pair("source")
	d.signal(frozen, syscall.SIGSTOP)
	d.awaitSuccessor(frozen)
	d.awaitFlow()
	d.MustRun("logs", "numbers", "-n", "-1").WantStdout("it was silent for 1s", "did not answer its supervisor for 6s")
}

func TestASupervisorRestartsWorkersWithNoZooKeeperOrNimbus(t *testing.T) {
	t.Parallel()
	cluster := testkit.StartCluster(t, 2)
	d := deploy(t, cluster, "numbers")
	d.awaitFlow()
	source, other := d.pair("source")
	cluster.Nimbus.Kill()
	cluster.ZooKeeper.Kill()

	d.supervisorOf(source).Kill()
	d.signal(source, syscall.SIGKILL)
	d.supervisorOf(source).Start()
	d.awaitSuccessor(source)
	d.awaitFlow()

	d.supervisorOf(other).Interrupt().WantStatus(0)
	d.supervisorOf(other).Start()
	d.supervisorOf(other).WaitForOutput("adopted a worker")
	d.signal(other, syscall.SIGKILL)
	d.awaitSuccessor(other)
	d.awaitFlow()
}

func TestAReplacedWorkerIsFencedOffAndThenStopped(t *testing.T) {
	t.Parallel()
	cluster := testkit.StartCluster(t, 2, testkit.QuickFailover)
	d := deploy(t, cluster, "numbers")
	_, stale := d.pair("source")
	lost := d.supervisorOf(stale)
	lost.Kill()
	d.await("the lost machine's tasks to move", func(s status) bool {
		return !slices.ContainsFunc(s.Workers, func(w workerStatus) bool { return w.Port == stale.Port || w.State != "ready" })
	})
	d.awaitFlow()
	if !slices.Contains(lost.Workers(), stale.PID) {
		t.Fatal("the stale worker has ended, so nothing is being fenced off")
	}
	if slices.ContainsFunc(d.awaitFlow(), func(record relayed) bool { return record.Worker == stale.PID }) {
		t.Error("the stale worker still takes part")
	}
	lost.Start()
	testkit.WaitFor(t, "the stale worker to be stopped", func() bool { return !slices.Contains(lost.Workers(), stale.PID) })
	d.awaitFlow()
}

func TestALongLineCrossesWorkersIntact(t *testing.T) {
	t.Parallel()
	d := deploy(t, testkit.StartCluster(t, 2), "lines")
	d.readyWorkers(2)
	// One line for each task of a bolt, so that at least one leaves the spout's worker.
	const size = 10 << 20
	d.shared.Append("in.txt", strings.Repeat("a", size)+"\n"+strings.Repeat("b", size)+"\n")
	testkit.WaitFor(t, "both lines", func() bool { return strings.Count(d.shared.Read("out.jsonl"), "\n") >= 2 })
	written := (&feed{deployed: d}).written()
	if !written[strings.Repeat("A", size)+" SEEN"] || !written[strings.Repeat("B", size)+" SEEN"] {
		t.Error("a line was changed")
	}
}
