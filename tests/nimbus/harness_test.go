// Package nimbus_test drives Nimbus and the cluster's commands as a user does, with real processes.
package nimbus_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"rainband/tests/testkit"
)

// machine is a home folder with the numbers topology, whose commands go to one cluster.
type machine struct {
	*testkit.Project
	t *testing.T
	// out is where that topology writes, outside its folder.
	out string
}

func newMachine(t *testing.T, settings ...string) *machine {
	m := &machine{Project: testkit.CopyProject(t, "testdata/numbers"), t: t, out: t.TempDir()}
	m.configure(settings...)
	return m
}

func (m *machine) configure(settings ...string) {
	m.Write("../home/.storm/storm.yaml", strings.Join(settings, "\n")+"\n")
}

// startDev runs a one-machine cluster.
func startDev(t *testing.T, settings ...string) (*machine, *testkit.Process) {
	m := newMachine(t, append(settings, fmt.Sprint("nimbus.port: ", testkit.FreePort(t)))...)
	return m, m.startDev()
}

func (m *machine) startDev() *testkit.Process {
	dev := m.StartDev()
	testkit.WaitFor(m.t, "Nimbus to list the supervisor", func() bool {
		return len(report[struct{ Supervisors []any }](m, "status").Supervisors) == 1
	})
	return dev
}

// startCluster runs ZooKeeper, a Nimbus and supervisors, and returns a machine whose commands go to them.
func startCluster(t *testing.T, supervisors int, settings ...string) (*machine, *testkit.Cluster) {
	m, c := newMachine(t), testkit.StartCluster(t, supervisors, settings...)
	c.Join(m.Project)
	return m, c
}

// startAs starts a Nimbus, and waits until it is "leading" or "standing by".
func startAs(role string, nimbus *testkit.Daemon) *testkit.Daemon {
	nimbus.Start()
	nimbus.WaitForOutput("Nimbus is " + role)
	return nimbus
}

// filesIn lists one of a daemon's folders.
func filesIn(daemon *testkit.Daemon, folder string) (names []string) {
	entries, _ := os.ReadDir(daemon.Dir(folder))
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// awaitNimbuses waits until that many are in ZooKeeper, which may be after they have taken their roles.
func (m *machine) awaitNimbuses(count int) {
	m.t.Helper()
	testkit.WaitFor(m.t, fmt.Sprint(count, " Nimbuses"), func() bool {
		return len(report[struct{ Nimbuses []any }](m, "status").Nimbuses) == count
	})
}

// report runs a command with --json.
func report[T any](m *machine, args ...string) (result T) {
	m.t.Helper()
	if err := json.Unmarshal([]byte(m.MustRun(append(args, "--json")...).Stdout), &result); err != nil {
		m.t.Fatal(err)
	}
	return result
}

type status struct {
	Name, Status        string
	Version, Generation int
	Ended               bool
	Components          []struct {
		ID                        string
		Executors, Acked, Pending int
	}
	Workers []struct {
		Supervisor, State string
		PID               int
		DataDir           string `json:"data_dir"`
	}
}

func (m *machine) status(name string) status {
	m.t.Helper()
	return report[status](m, "status", name)
}

func (m *machine) awaitStatus(name, what string, condition func(status) bool) (last status) {
	m.t.Helper()
	testkit.WaitFor(m.t, name+" to "+what, func() bool { last = m.status(name); return condition(last) })
	return last
}

// wantList checks the names and statuses in `list`.
func (m *machine) wantList(want ...string) {
	m.t.Helper()
	var got []string
	for _, topology := range report[[]status](m, "list") {
		got = append(got, topology.Name+" "+topology.Status)
	}
	if !slices.Equal(got, want) {
		m.t.Fatalf("the cluster has %q, want %q", got, want)
	}
}

// deployArgs are those of a submit or update of the numbers topology.
func (m *machine) deployArgs(verb, stamp string, args ...string) []string {
	return append([]string{verb, "--var", "out=" + m.out, "--var", "stamp=" + stamp}, args...)
}

func (m *machine) deploy(verb, stamp string, args ...string) testkit.Result {
	return m.Run(m.deployArgs(verb, stamp, args...)...)
}

func readIfThere(path string) string {
	text, _ := os.ReadFile(path)
	return string(text)
}

type stamped struct{ ID, Stamp string }

func (m *machine) received() []stamped {
	return testkit.Records[stamped](m.t, readIfThere(filepath.Join(m.out, "received")))
}

func (m *machine) emitted() []string {
	return testkit.Lines(readIfThere(filepath.Join(m.out, "emitted")))
}

// awaitFlow waits for more records than can be on their way, the last with this stamp.
func (m *machine) awaitFlow(stamp string) {
	m.t.Helper()
	enough := len(m.emitted()) + 3
	testkit.WaitFor(m.t, "records stamped "+stamp, func() bool {
		records := m.received()
		return len(records) >= enough && records[len(records)-1].Stamp == stamp
	})
}

// killAndWantNoLoss kills the numbers topology, and checks that all it emitted has arrived.
func (m *machine) killAndWantNoLoss() {
	m.t.Helper()
	m.MustRun("kill", "numbers", "-w", "3600")
	arrived := map[string]bool{}
	for _, record := range m.received() {
		arrived[record.ID] = true
	}
	emitted := m.emitted()
	if lost := slices.DeleteFunc(slices.Clone(emitted), func(id string) bool { return arrived[id] }); len(lost) > 0 || len(emitted) == 0 {
		m.t.Fatalf("of %d records, these were lost: %v", len(emitted), lost)
	}
}
