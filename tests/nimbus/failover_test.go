package nimbus_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"rainband/tests/testkit"
)

func TestAStandbyTakesOverWithTheBundles(t *testing.T) {
	t.Parallel()
	a, b, c := testkit.FreePort(t), testkit.FreePort(t), testkit.FreePort(t)
	m := newMachine(t, zooKeeperSettings(testkit.StartZooKeeper(t), b, a, c)...)
	first, second := m.startNimbus(a, "leading"), m.startNimbus(b, "standing by")
	m.startSupervisor(2)
	m.awaitSupervisors(1)
	m.deploy("submit", "first", "-c", fmt.Sprint("nimbus.seeds=127.0.0.1:", b), "-c", "topology.min.replication.count=2").WantStatus(0)
	if copies := m.bundles(b, "stormdist"); len(copies) != 1 {
		t.Fatalf("the standby holds %v", copies)
	}
	logs := m.Start("logs", "numbers", "-f")
	logs.WaitForOutput("stamping with first")

	m.startNimbus(c, "standing by")
	testkit.WaitFor(t, "a late Nimbus to fetch the bundle", func() bool { return len(m.bundles(c, "stormdist")) == 1 })
	before := m.status("numbers")
	first.Kill()
	second.Kill()
	m.awaitFlow("first")
	if after := m.status("numbers"); after.Workers[0].PID != before.Workers[0].PID || after.Generation != 1 {
		t.Fatalf("the failover turned %+v into %+v", before, after)
	}

	m.startSupervisor(2)
	m.awaitStatus("numbers", "spread", func(s status) bool {
		return s.Status == "ACTIVE" && s.Workers[0].Supervisor != s.Workers[1].Supervisor
	})
	m.awaitFlow("first")
	m.killAndWantNoLoss()
	if followed := logs.Wait().WantStatus(0).Stdout; strings.Count(followed, "stamping with first") < 4 {
		t.Errorf("the logs stop at the failover:\n%s", followed)
	}
}

func TestAFrozenLeaderStandsByWhenItWakes(t *testing.T) {
	t.Parallel()
	a, b := testkit.FreePort(t), testkit.FreePort(t)
	m := newMachine(t, zooKeeperSettings(testkit.StartZooKeeper(t), a, b)...)
	first, second := m.startNimbus(a, "leading"), m.startNimbus(b, "standing by")
	first.Signal(syscall.SIGSTOP)
	second.WaitForOutput("Nimbus is leading")
	first.Signal(syscall.SIGCONT)
	m.deploy("submit", "first", "--detach").WantStatus(0)
	first.WaitForOutput("Nimbus is standing by")
	m.wantList("numbers WAITING")
}

func TestAnUpdateOutlivesTheNimbusThatBeganIt(t *testing.T) {
	t.Parallel()
	port := testkit.FreePort(t)
	m := newMachine(t, zooKeeperSettings(testkit.StartZooKeeper(t), port)...)
	nimbus := m.startNimbus(port, "leading")
	m.startSupervisor(2)
	m.awaitSupervisors(1)
	m.deploy("submit", "first").WantStatus(0)
	m.awaitFlow("first")
	for _, step := range []struct{ stamp, killAt, result string }{
		{"second", "draining version 1", "numbers is updated"},
		{"broken", "starting version 3", "Version 2 is running again"},
	} {
		update := m.Start(m.deployArgs("update", step.stamp)...)
		nimbus.WaitForOutput(step.killAt)
		nimbus.Kill()
		nimbus = m.startNimbus(port, "leading")
		update.Wait().WantStderr(step.result)
		m.awaitFlow("second")
	}
	m.killAndWantNoLoss()
}

func TestASubmitIsDoneOrNotWhereverNimbusIsKilled(t *testing.T) {
	t.Parallel()
	port := testkit.FreePort(t)
	m := newMachine(t, zooKeeperSettings(testkit.StartZooKeeper(t), port)...)
	nimbus := m.startNimbus(port, "leading")
	m.startSupervisor(2)
	m.awaitSupervisors(1)
	var stored int
	for point, reached := range map[string]func() bool{
		"the upload":   func() bool { return len(m.bundles(port, "inbox")) > 0 || len(m.bundles(port, "stormdist")) > stored },
		"the bundle":   func() bool { return len(m.bundles(port, "stormdist")) > stored },
		"the records":  func() bool { return strings.Contains(nimbus.Stderr(), "starting version 1") },
		"the go-ahead": func() bool { return strings.Contains(nimbus.Stderr(), "running version 1") },
	} {
		m.Write("ballast", noise(16<<20))
		stored = len(m.bundles(port, "stormdist"))
		submit := m.Start(m.deployArgs("submit", "first")...)
		submit.WaitFor(point, reached)
		nimbus.Kill()
		submit.Kill()
		nimbus = m.startNimbus(port, "leading")
		if left := m.bundles(port, "inbox"); len(left) > 0 {
			t.Errorf("killed at %s, Nimbus left %v", point, left)
		}
		if len(report[[]status](m, "list")) == 0 {
			m.deploy("submit", "first").WantStatus(0)
		}
		m.awaitFlow("first")
		m.wantList("numbers ACTIVE")
		m.killAndWantNoLoss()
		nimbus.Kill()
		nimbus = m.startNimbus(port, "leading") // with a fresh log
	}
}

func TestUnusedBundlesAreRemoved(t *testing.T) {
	t.Parallel()
	port := testkit.FreePort(t)
	m := newMachine(t, zooKeeperSettings(testkit.StartZooKeeper(t), port)...)
	nimbus := m.startNimbus(port, "leading")
	for _, name := range []string{"kept", "killed"} {
		m.Write("name", name)
		m.deploy("submit", "first", "--name", name, "--detach").WantStatus(0)
	}
	m.MustRun("kill", "killed")
	nimbus.Interrupt().WantStatus(0)
	m.startNimbus(port, "leading", "-c", "nimbus.cleanup.inbox.freq.secs=0.05", "-c", "nimbus.inbox.jar.expiration.secs=0.001")
	kept := report[struct{ Bundle string }](m, "status", "kept").Bundle
	testkit.WaitFor(t, "only the bundle in use to be left", func() bool {
		left := m.bundles(port, "stormdist")
		return len(left) == 1 && filepath.Base(left[0]) == kept
	})
}
