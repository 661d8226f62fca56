package cluster

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"rainband/tests/testkit"
)

func occupy(t *testing.T, port int) {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", fmt.Sprint("127.0.0.1:", port))
	testkit.Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
}

func TestASupervisorThatCannotStartSaysWhy(t *testing.T) {
	t.Parallel()
	cluster := testkit.StartCluster(t, 1)
	cluster.Supervisors[0].Machine.Run("supervisor").WantStatus(1).WantStderr("is in use by process", "storm.local.dir")

	other := cluster.NewSupervisor(1)
	other.Machine.Run("supervisor", "-c", "supervisor.slots.ports=6700,6700").WantStatus(1).WantStderr("supervisor.slots.ports has 6700")
	other.Machine.Run("supervisor", "-c", fmt.Sprint("storm.zookeeper.servers=127.0.0.1:", other.Slots[0]),
		"-c", "storm.zookeeper.connection.timeout=200").WantStatus(1).WantStderr("ZooKeeper")
	other.Machine.Run("supervisor", "-c", fmt.Sprint("supervisor.thrift.port=", cluster.Supervisors[0].Port)).
		WantStatus(1).WantStderr("address already in use", "supervisor.thrift.port")

	testkit.WaitFor(t, "the last file that an idle supervisor writes", func() bool {
		_, err := os.Stat(cluster.Supervisors[0].Dir("assignments.json"))
		return err == nil
	})
	testkit.Must(t, os.RemoveAll(other.Dir()))
	testkit.Must(t, os.CopyFS(other.Dir(), os.DirFS(cluster.Supervisors[0].Dir())))
	other.Machine.Run("supervisor").WantStatus(1).WantStderr("has the same id", "is a copy")

	credential := filepath.Join(other.Machine.Home, ".rainband", "credential.pem")
	testkit.Must(t, os.Remove(credential))
	other.Machine.Run("supervisor").WantStatus(1).WantStderr("credential")
}

func TestATakenSlotIsNamed(t *testing.T) {
	t.Parallel()
	cluster := testkit.StartCluster(t, 0)
	slot := cluster.AddSupervisor(1).Slots[0]
	occupy(t, slot)
	d := prepare(t, cluster, "small", testkit.NewProject(t, map[string]string{"topology.yaml": smallTopology, "in.txt": ""}))
	d.Run("submit", ".").WantStatus(1).WantStderr(fmt.Sprint(slot, ": address already in use"))
}

const nosyTopology = `name: nosy
spouts:
  lines: {use: file, with: {path: in.txt}}
bolts:
  look: {run: python3 look.py, inputs: [lines], outputs: [conf, env]}
  sink: {use: file, with: {path: out.jsonl}, inputs: [look]}
`

const nosyBolt = `import os
from rainband import Bolt

class Look(Bolt):
    def initialize(self, conf, context):
        self.given = dict(conf)

    def process(self, tup):
        self.emit([self.given, dict(os.environ)])

Look().run()
`

func TestChildrenLearnNothingOfTheCredential(t *testing.T) {
	t.Parallel()
	cluster := testkit.StartCluster(t, 0)
	supervisor := cluster.NewSupervisor(1)
	path := filepath.Join(supervisor.Machine.Home, ".rainband", "credential.pem")
	supervisor.Machine.Setenv("RAINBAND_CREDENTIAL_FILE", path)
	supervisor.Machine.Setenv("RAINBAND_DRPC_HTTP_TOKEN", "only-for-the-daemons")
	supervisor.Machine.Setenv("REGION", "north-by-north-west")
	supervisor.Start()
	d := prepare(t, cluster, "nosy", testkit.NewProject(t, map[string]string{"topology.yaml": nosyTopology, "in.txt": "go\n", "look.py": nosyBolt}))
	d.MustRun("submit", ".")

	seen := d.output("out.jsonl")
	if !strings.Contains(seen, "north-by-north-west") || !strings.Contains(seen, "topology.name") {
		t.Fatalf("the child did not report its environment and conf: %s", seen)
	}
	credential, err := os.ReadFile(path)
	testkit.Must(t, err)
	for _, secret := range append(testkit.Lines(string(credential)), "credential.pem", "zookeeper", "only-for-the-daemons") {
		if len(secret) > 8 && strings.Contains(seen, secret) {
			t.Errorf("the child saw %q", secret)
		}
	}
}

const countingTopology = `name: totals
spouts:
  lines: {pipe: tail -f in.txt, outputs: [line]}
bolts:
  count: {run: python3 count.py, inputs: [lines], outputs: [count]}
`

const countingBolt = `from rainband import Bolt

class Count(Bolt):
    count = 0

    def process(self, tup):
        self.count += 1

    def finish(self):
        self.emit([self.count])

Count().run()
`

func TestLosingAWorkersTotalsFailsTheTopology(t *testing.T) {
	t.Parallel()
	cluster := testkit.StartCluster(t, 1)
	d := prepare(t, cluster, "totals", testkit.NewProject(t, map[string]string{"topology.yaml": countingTopology, "in.txt": "a\n", "count.py": countingBolt}))
	d.MustRun("submit", ".")
	counting := d.await("the line to be counted", func(s status) bool { return s.Components[0].Acked > 0 }).Workers[0]
	cluster.Supervisors[0].Kill()
	d.signal(counting, syscall.SIGKILL)
	cluster.Supervisors[0].Start()
	d.await("the topology to fail", func(s status) bool { return strings.Contains(s.Problem, "keeps totals for `finish` in memory") })
}

func TestStopWorkersLeavesNothingRunningAndResumesLater(t *testing.T) {
	t.Parallel()
	cluster := testkit.StartCluster(t, 0)
	supervisor := cluster.NewSupervisor(2)
	supervisor.Start("--stop-workers")
	d := deploy(t, cluster, "numbers")
	d.awaitFlow()
	supervisor.Interrupt().WantStatus(0)
	if left := supervisor.Workers(); len(left) > 0 {
		t.Errorf("workers %v are still running", left)
	}
	testkit.WaitFor(t, "every child to end", func() bool { return len(supervisor.Family()) == 0 })
	supervisor.Start()
	d.awaitFlow()
}
