package nimbus_test

import (
	"strings"
	"testing"

	"rainband/tests/testkit"
)

func TestATopologyFromSubmitToKill(t *testing.T) {
	t.Parallel()
	m, dev := startDev(t)
	m.MustRun("list").WantStdout("No topologies running.")
	m.deploy("jar", "first", "--inactive").WantStatus(0).WantStderr("uploading", "100%", "numbers is ready")
	m.wantList("numbers INACTIVE")
	m.deploy("submit", "second").WantStatus(1).WantStderr("numbers already exists", "rainband update")
	if emitted := m.emitted(); len(emitted) > 0 {
		t.Fatalf("an inactive spout emitted %v", emitted)
	}

	m.MustRun("activate", "numbers")
	m.awaitFlow("first")
	m.MustRun("list").WantStdout("Topology_name", "numbers", "ACTIVE")
	m.MustRun("status", "numbers").WantStdout("numbers is ACTIVE: version 1", "stamp", "2/2", "ready")
	m.MustRun("status").WantStdout("leader", "2/8")
	m.MustRun("deactivate", "numbers")
	m.awaitStatus("numbers", "settle", func(s status) bool {
		return s.Status == "INACTIVE" && s.Components[0].Pending == 0 && s.Components[0].Acked == len(m.emitted())
	})
	m.MustRun("activate", "numbers")
	m.awaitFlow("first")

	m.killAndWantNoLoss()
	m.wantList()
	testkit.WaitFor(t, "every worker and child to be gone", func() bool { return len(dev.Descendants()) == 0 })
	for _, command := range []string{"status", "kill", "activate", "rebalance", "logs", "errors"} {
		m.Run(command, "numbers").WantStatus(1).WantStderr(`no topology named "numbers"`)
	}
	m.deploy("update", "first").WantStatus(1).WantStderr(`no topology named "numbers"`)
}

func TestRebalanceLosesNothing(t *testing.T) {
	t.Parallel()
	m, _ := startDev(t)
	m.deploy("submit", "first").WantStatus(0)
	m.awaitFlow("first")
	m.Run("rebalance", "numbers", "-e", "stamp=3").WantStatus(1).WantStderr("from 1 to 2 executors")
	m.Run("rebalance", "numbers", "-e", "stmap=1").WantStatus(1).WantStderr(`no component "stmap"`, "stamp")
	for _, bad := range [][]string{{"-n", "0"}, {"-e", "stamp"}, {"-w", "-1"}, {"-w", "soon"}} {
		m.Run(append([]string{"rebalance", "numbers"}, bad...)...).WantStatus(2).WantStderr("must be")
	}

	m.MustRun("rebalance", "numbers", "-n", "4", "-e", "stamp=2", "-w", "3600")
	if s := m.status("numbers"); len(s.Workers) != 4 || s.Components[1].Executors != 2 || s.Generation != 2 || s.Version != 1 {
		t.Fatalf("after one rebalance, the status is %+v", s)
	}
	m.awaitFlow("first")
	m.killAndWantNoLoss()
}

func TestUpdateLosesNothingAndKeepsAVersionThatWorks(t *testing.T) {
	t.Parallel()
	m, _ := startDev(t)
	m.deploy("submit", "first").WantStatus(0)
	m.awaitFlow("first")
	m.deploy("update", "second").WantStatus(0).WantStderr("numbers is updated")
	m.awaitFlow("second")
	m.deploy("update", "broken").WantStatus(1).WantStderr("version 3 of numbers did not start", "out of ink", "Version 2 is running again")
	m.awaitFlow("second")
	m.MustRun("errors", "numbers").WantStdout("stamp[", "out of ink")

	before := m.status("numbers")
	m.Write("topology.yaml", strings.Replace(m.Read("topology.yaml"), "tasks: 2", "placement: {gpu: big}", 1))
	m.deploy("update", "third").WantStatus(1).WantStderr("left as it is", `no supervisor has the labels gpu="big"`)
	if after := m.status("numbers"); after.Generation != before.Generation || after.Version != 2 || after.Status != "ACTIVE" {
		t.Fatalf("a refused update turned %+v into %+v", before, after)
	}
	m.killAndWantNoLoss()
}

func TestASubmitThatDoesNotStartSaysWhyAndCanBeRepeated(t *testing.T) {
	t.Parallel()
	m, _ := startDev(t)
	failed := m.deploy("submit", "broken").WantStatus(1).WantStderr("numbers did not start", "stamp", `out of ink \x1b[2J`)
	m.wantList("numbers FAILED")
	for _, command := range []string{"status", "errors", "logs"} {
		if shown := failed.Stderr + m.MustRun(command, "numbers").WantStdout("out of ink").Stdout; strings.Contains(shown, "\x1b") {
			t.Errorf("a component's escape sequence reached the terminal in %q", shown)
		}
	}
	m.Run("activate", "numbers").WantStatus(1).WantStderr("FAILED")
	m.deploy("submit", "mended").WantStatus(0)
	m.awaitFlow("mended")
	m.MustRun("errors", "numbers").WantStdout("No errors.")
}

func TestKillStopsWhatDoesNotDrainAndSaysSo(t *testing.T) {
	t.Parallel()
	m, _ := startDev(t)
	m.deploy("submit", "stuck", "-c", "topology.message.timeout.secs=3600").WantStatus(0)
	m.awaitStatus("numbers", "have a record pending", func(s status) bool { return s.Components[0].Pending > 0 })
	m.MustRun("kill", "numbers", "--detach")
	m.wantList("numbers KILLED")
	m.deploy("update", "first").WantStatus(1).WantStderr("being killed")
	m.MustRun("kill", "numbers", "-w", "0.2").WantStderr("had not drained after a wait of 200ms", "numbers is killed")
	m.wantList()
}

func TestDevStopsItsWorkersAndRemembersItsTopologies(t *testing.T) {
	t.Parallel()
	m, dev := startDev(t)
	m.deploy("submit", "first", "--name", "雨").WantStatus(0)
	m.awaitFlow("first")
	before := m.status("雨")
	dev.Kill()
	adopter := m.startDev()
	m.awaitStatus("雨", "have its workers adopted", func(s status) bool {
		return s.Workers[0].State == "ready" && s.Workers[0].PID == before.Workers[0].PID
	})

	adopter.Interrupt().WantStatus(0)
	testkit.WaitFor(t, "the workers to be gone", func() bool { return len(dev.Descendants()) == 0 })
	emitted := len(m.emitted())
	m.startDev()
	testkit.WaitFor(t, "the spout to emit again", func() bool { return len(m.emitted()) > emitted })
	m.wantList("雨 ACTIVE")
}

func TestConfigShowsEachLayerWithSecretsMasked(t *testing.T) {
	t.Parallel()
	m, _ := startDev(t, "topology.debug: true", "db.password: hunter2", "worker.childopts: -Xmx1g")
	m.deploy("submit", "first", "--inactive", "-c", "api.token=hunter3").WantStatus(0)
	shown := m.MustRun("config", "-c", "topology.workers=7").WantStderr("worker.childopts").
		WantStdout("topology.workers: 7\n", "topology.debug: true\n", "storm.zookeeper.port: 2181\n", "db.password").Stdout
	shown += m.MustRun("config", "--cluster").WantStdout("topology.workers: 1\n", "db.password").Stdout
	shown += m.MustRun("config", "--topology", "numbers", "--json").WantStdout(`"topology.workers": 2`, "api.token").Stdout
	if strings.Contains(shown, "hunter") {
		t.Errorf("a secret is shown in %s", shown)
	}
	if one := m.MustRun("config", "topology.debug").Stdout; one != "topology.debug: true\n" {
		t.Errorf("one key is shown as %q", one)
	}
	m.Run("config", "no.such.key").WantStatus(2).WantStderr("no.such.key")
}

func TestTheOneMachineWalkthrough(t *testing.T) {
	t.Parallel()
	m, _ := startDev(t)
	_, rest, _ := strings.Cut(readIfThere(testkit.Path("docs", "cluster.md")), "```sh\n")
	script, _, _ := strings.Cut(rest, "```")
	var shown strings.Builder
	for _, line := range testkit.Lines(script) {
		args := strings.Fields(line)[1:]
		if args[0] == "submit" {
			args[1] = testkit.Path(args[1])
		}
		if args[0] == "logs" {
			m.awaitStatus(args[1], "end", func(s status) bool { return s.Ended })
			testkit.WaitFor(t, "counts in the logs", func() bool { return strings.Contains(m.MustRun(args...).Stdout, `"count":`) })
		}
		shown.WriteString(m.MustRun(args...).Stdout)
	}
	if !strings.Contains(shown.String(), "wordcount is ACTIVE") {
		t.Errorf("the commands showed %s", &shown)
	}
	m.wantList()
}
