package nimbus_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"rainband/tests/testkit"
)

// joinedTo returns another machine, with a copy of first's settings and credential.
func joinedTo(first *machine) *machine {
	other := newMachine(first.t, readIfThere(filepath.Join(first.Home, ".storm", "storm.yaml")))
	credential := filepath.Join(".rainband", "credential.pem")
	other.Write(filepath.Join("..", "home", credential), readIfThere(filepath.Join(first.Home, credential)))
	if err := os.Chmod(filepath.Join(other.Home, credential), 0o600); err != nil {
		first.t.Fatal(err)
	}
	return other
}

func TestFromOneMachineToThree(t *testing.T) {
	t.Parallel()
	port := testkit.FreePort(t)
	one := newMachine(t, zooKeeperSettings(testkit.StartZooKeeper(t), port)...)
	one.startNimbus(port, "leading")
	one.deploy("submit", "first", "-c", "topology.workers=3").WantStatus(1).WantStderr("no supervisor is running", "rainband kill numbers")
	one.wantList("numbers WAITING")
	one.MustRun("status", "numbers").WantStdout("stamp (tasks 2-3) is waiting: no supervisor is running")

	one.startSupervisor(2)
	one.awaitFlow("first")
	logs := one.Start("logs", "numbers", "-f")
	logs.WaitForOutput(`stamping with first \x1b[2J`)
	joinedTo(one).startSupervisor(2)
	joinedTo(one).startSupervisor(2)
	one.awaitStatus("numbers", "spread over three machines", func(s status) bool {
		supervisors := map[string]bool{}
		for _, w := range s.Workers {
			supervisors[w.Supervisor] = true
		}
		return s.Status == "ACTIVE" && len(supervisors) == 3
	})
	one.awaitFlow("first")

	all := one.MustRun("logs", "numbers", "stamp", "-n", "-1").Stdout
	started := regexp.MustCompile(`127\.0\.0\.1:\d+ stamp\[[23]\]: stamping with first`)
	if count := len(started.FindAllString(all, -1)); count < 4 || strings.Contains(all, "numbers[") {
		t.Errorf("the logs of two generations of stamp are:\n%s", all)
	}
	if last := one.MustRun("logs", "numbers", "-n", "1", "--json").Stdout; len(testkit.Records[struct{ Host string }](t, last)) != 1 {
		t.Errorf("the last line is %q", last)
	}
	one.killAndWantNoLoss()
	followed := logs.Wait().WantStatus(0).Stdout
	if got, want := len(started.FindAllString(followed, -1)), len(started.FindAllString(all, -1)); got != want {
		t.Errorf("%d starts of stamp were followed, of %d:\n%s", got, want, followed)
	}
}

func TestASpoolWaitsForItsMachine(t *testing.T) {
	t.Parallel()
	port := testkit.FreePort(t)
	m := newMachine(t, append(zooKeeperSettings(testkit.StartZooKeeper(t), port), "nimbus.supervisor.timeout.secs: 1")...)
	m.Write("topology.yaml", "name: spooled\nspouts: {ticks: {pipe: 'while echo tick; do sleep 1; done', outputs: [line]}}\n"+
		"bolts: {show: {use: log, inputs: [ticks]}}\n")
	m.startNimbus(port, "leading")
	same := []string{"--stop-workers", "-c", "storm.local.dir=" + t.TempDir(), "-c", fmt.Sprint("supervisor.slots.ports=", testkit.FreePort(t))}
	first := m.startSupervisor(1, same...)
	m.awaitSupervisors(1)
	m.MustRun("submit")
	home := m.status("spooled").Workers[0].Supervisor
	m.startSupervisor(2)
	m.awaitSupervisors(2)

	first.Interrupt()
	m.awaitStatus("spooled", "wait", func(s status) bool { return s.Status == "WAITING" })
	m.MustRun("status", "spooled").WantStdout("ticks (tasks 2) is waiting: its files are on supervisor " + home)
	m.startSupervisor(1, same...)
	m.awaitStatus("spooled", "be whole on its machine", func(s status) bool {
		return s.Status == "ACTIVE" && len(s.Workers) == 1 && s.Workers[0].Supervisor == home
	})
}

func TestTheSampleSettingsAndUnitsAreAccepted(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	sample := readIfThere(testkit.Path("conf", "storm.yaml"))
	m.Write("all.yaml", regexp.MustCompile(`(?m)^# ([a-z.]+: )`).ReplaceAllString(sample, "$1"))
	if shown := m.MustRun("config", "--config", "all.yaml").WantStdout(`rainband.listen.address: "0.0.0.0"`, `{"gpu":"yes"}`); shown.Stderr != "" {
		t.Errorf("the sample draws a note: %s", shown.Stderr)
	}
	for _, daemon := range []string{"nimbus", "supervisor"} {
		unit := readIfThere(testkit.Path("conf", "rainband-"+daemon+".service"))
		args := strings.Fields(regexp.MustCompile(`(?m)^ExecStart=\S+(.*)$`).FindStringSubmatch(unit)[1])
		m.MustRun(append(args, "--help")...).WantStdout("rainband " + daemon)
	}
}
