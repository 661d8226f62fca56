package nimbus_test

import (
	"regexp"
	"strings"
	"testing"

	"rainband/tests/testkit"
)

func TestFromOneMachineToThree(t *testing.T) {
	t.Parallel()
	m, c := startCluster(t, 0)
	m.deploy("submit", "first", "-c", "topology.workers=3").WantStatus(1).WantStderr("no supervisor is running", "rainband kill numbers")
	m.wantList("numbers WAITING")
	m.MustRun("status", "numbers").WantStdout("stamp (tasks 2-3) is waiting: no supervisor is running")

	c.AddSupervisor(2)
	m.awaitFlow("first")
	logs := m.Start("logs", "numbers", "-f")
	logs.WaitForOutput(`stamping with first \x1b[2J`)
	c.AddSupervisor(2)
	c.AddSupervisor(2)
	spread := m.awaitStatus("numbers", "spread over three machines", func(s status) bool {
		supervisors := map[string]bool{}
		for _, w := range s.Workers {
			supervisors[w.Supervisor] = true
		}
		return s.Status == "ACTIVE" && len(supervisors) == 3
	})
	m.awaitFlow("first")

	started := regexp.MustCompile(`127\.0\.0\.1:\d+ stamp\[[23]\]: stamping with first`)
	logs.WaitFor("both tasks of each generation", func() bool { return len(started.FindAllString(logs.Stdout(), -1)) >= 2*spread.Generation })
	all := m.MustRun("logs", "numbers", "stamp", "-n", "-1").Stdout
	if count := len(started.FindAllString(all, -1)); count < 4 || strings.Contains(all, "numbers[") {
		t.Errorf("the logs of two generations of stamp are:\n%s", all)
	}
	if last := m.MustRun("logs", "numbers", "-n", "1", "--json").Stdout; len(testkit.Records[struct{ Host string }](t, last)) != 1 {
		t.Errorf("the last line is %q", last)
	}
	m.killAndWantNoLoss()
	followed := logs.Wait().WantStatus(0).Stdout
	if got, want := len(started.FindAllString(followed, -1)), len(started.FindAllString(all, -1)); got != want {
		t.Errorf("%d starts of stamp were followed, of %d:\n%s", got, want, followed)
	}
}

func TestASpoolWaitsForItsMachine(t *testing.T) {
	t.Parallel()
	m, c := startCluster(t, 1, testkit.QuickFailover)
	m.Write("topology.yaml", "name: spooled\nspouts: {ticks: {pipe: 'while echo tick; do sleep 1; done', outputs: [line]}}\n"+
		"bolts: {show: {use: log, inputs: [ticks]}}\n")
	m.MustRun("submit")
	home := m.status("spooled").Workers[0].Supervisor
	c.AddSupervisor(2)

	c.Supervisors[0].Destroy()
	m.awaitStatus("spooled", "wait", func(s status) bool { return s.Status == "WAITING" })
	m.MustRun("status", "spooled").WantStdout("ticks (tasks 2) is waiting: its files are on supervisor " + home)
	c.Supervisors[0].Start()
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
