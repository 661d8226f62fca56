// Package cluster tests daemons and workers as real processes, on a real ZooKeeper.
package cluster

import (
	"fmt"
	"slices"
	"strconv"
	"syscall"
	"testing"

	"rainband/tests/testkit"
)

// status is the part of `status --json` that these tests read.
type status struct {
	Status     string
	Version    int
	Ended      bool
	Problem    string
	Components []struct {
		ID             string
		Acked, Pending int
	}
	Workers []workerStatus
}

type workerStatus struct {
	State   string
	Port    int
	PID     int
	DataDir string `json:"data_dir"`
	Report  struct{ Tasks []taskStatus }
}

type taskStatus struct {
	Component string
	Queued    int
}

func (w workerStatus) runs(component string) bool {
	return slices.ContainsFunc(w.Report.Tasks, func(task taskStatus) bool { return task.Component == component })
}

// deployed is a topology on a cluster, and a folder that it shares with the test.
type deployed struct {
	*testkit.Project
	t       *testing.T
	cluster *testkit.Cluster
	name    string
	shared  *testkit.Project
}

// deploy submits the project of that name under testdata.
func deploy(t *testing.T, cluster *testkit.Cluster, name string, flags ...string) *deployed {
	t.Helper()
	d := prepare(t, cluster, name, testkit.CopyProject(t, testkit.Path("tests", "cluster", "testdata", name)))
	d.send("submit", flags...).WantStatus(0)
	return d
}

func prepare(t *testing.T, cluster *testkit.Cluster, name string, project *testkit.Project) *deployed {
	t.Helper()
	d := &deployed{Project: cluster.Join(project), t: t, cluster: cluster, name: name}
	d.shared = testkit.NewProject(t, map[string]string{"in.txt": ""})
	d.ExplainFailure(name)
	return d
}

func (d *deployed) send(verb string, flags ...string) testkit.Result {
	d.t.Helper()
	return d.Run(append([]string{verb, ".", "--var", "shared=" + d.shared.Dir}, flags...)...)
}

// await returns the first status that satisfies a condition.
func (d *deployed) await(what string, condition func(status) bool) status {
	d.t.Helper()
	return testkit.AwaitStatus(d.Project, d.name, what, condition)
}

// readyWorkers waits for that many workers, all ready and answering.
func (d *deployed) readyWorkers(count int) []workerStatus {
	d.t.Helper()
	return d.await(fmt.Sprint(count, " ready workers"), func(s status) bool {
		return len(s.Workers) == count &&
			!slices.ContainsFunc(s.Workers, func(w workerStatus) bool { return w.State != "ready" || len(w.Report.Tasks) == 0 })
	}).Workers
}

// pair returns the worker of two that runs a component, and the other.
func (d *deployed) pair(component string) (with, without workerStatus) {
	d.t.Helper()
	workers := d.readyWorkers(2)
	if workers[0].runs(component) {
		return workers[0], workers[1]
	}
	return workers[1], workers[0]
}

func (d *deployed) supervisorOf(w workerStatus) *testkit.Daemon {
	return d.cluster.SupervisorOf(w.Port)
}

// signal reaches only a process that this test's supervisor started.
func (d *deployed) signal(w workerStatus, signal syscall.Signal) {
	d.t.Helper()
	if !slices.Contains(d.supervisorOf(w).Workers(), w.PID) {
		d.t.Fatalf("process %d is not a worker of its supervisor", w.PID)
	}
	testkit.Must(d.t, syscall.Kill(w.PID, signal))
}

// awaitSuccessor waits until a worker's supervisor runs another process in its place.
func (d *deployed) awaitSuccessor(w workerStatus) {
	d.t.Helper()
	testkit.WaitFor(d.t, "the worker to be restarted", func() bool {
		running := d.supervisorOf(w).Workers()
		return len(running) > 0 && !slices.Contains(running, w.PID)
	})
}

// relayed is a record of the numbers topology.
type relayed struct {
	Number  int
	Version string
	Worker  int
}

func (d *deployed) relayed() []relayed {
	return testkit.Records[relayed](d.t, d.shared.Read("out.jsonl"))
}

// awaitFlow waits until the numbers topology has moved on, with every number so far written and
// acked. It returns what was written meanwhile.
func (d *deployed) awaitFlow() []relayed {
	d.t.Helper()
	before, goal := d.relayed(), 300
	for _, record := range before {
		goal = max(goal, record.Number+300)
	}
	testkit.WaitFor(d.t, fmt.Sprint("every number below ", goal, " to be written and acked"), func() bool {
		acked, written := map[string]bool{}, map[int]bool{}
		for _, line := range testkit.Lines(d.shared.Read("acked")) {
			acked[line] = true
		}
		for _, record := range d.relayed() {
			written[record.Number] = true
		}
		for number := range goal {
			if !acked[strconv.Itoa(number)] {
				return false
			}
			if !written[number] {
				d.t.Fatalf("%d was acked, and never written", number)
			}
		}
		return true
	})
	return d.relayed()[len(before):]
}
