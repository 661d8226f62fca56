package nimbus_test

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"rainband/tests/testkit"
)

func TestAStandbyTakesOverWithTheBundles(t *testing.T) {
	t.Parallel()
	m, c := startCluster(t, 1, testkit.ShortSession)
	standby, late := startAs("standing by", c.NewNimbus()), c.NewNimbus()
	m.Setenv("RAINBAND_NIMBUS_SEEDS", fmt.Sprintf("127.0.0.1:%d,127.0.0.1:%d", standby.Port, late.Port))
	m.awaitNimbuses(2)
	m.deploy("submit", "first", "-c", "topology.min.replication.count=2").WantStatus(0)
	if copies := filesIn(standby, "stormdist"); len(copies) != 1 {
		t.Fatalf("the standby holds %v", copies)
	}
	logs := m.Start("logs", "numbers", "-f")
	logs.WaitForOutput("stamping with first")

	startAs("standing by", late)
	testkit.WaitFor(t, "a late Nimbus to fetch the bundle", func() bool { return len(filesIn(late, "stormdist")) == 1 })
	before := m.status("numbers")
	standby.Kill()
	c.Nimbus.Kill()
	m.awaitFlow("first")
	if after := m.status("numbers"); after.Workers[0].PID != before.Workers[0].PID || after.Generation != 1 {
		t.Fatalf("the failover turned %+v into %+v", before, after)
	}

	c.AddSupervisor(2)
	m.awaitStatus("numbers", "spread", func(s status) bool {
		return s.Status == "ACTIVE" && s.Workers[0].Supervisor != s.Workers[1].Supervisor
	})
	m.awaitFlow("first")
	logs.WaitFor("the logs to go on past the failover", func() bool { return strings.Count(logs.Stdout(), "stamping with first") >= 4 })
	m.killAndWantNoLoss()
	logs.Wait().WantStatus(0)
}

func TestAFrozenLeaderStandsByWhenItWakes(t *testing.T) {
	t.Parallel()
	m, c := startCluster(t, 0, testkit.ShortSession)
	standby := startAs("standing by", c.NewNimbus())
	c.Nimbus.Signal(syscall.SIGSTOP)
	standby.WaitForOutput("Nimbus is leading")
	c.Nimbus.Signal(syscall.SIGCONT)
	c.Nimbus.WaitForOutput("Nimbus is standing by")
	m.deploy("submit", "first", "--detach").WantStatus(0)
	m.wantList("numbers WAITING")
}

func TestASubmitOutlivesALeaderThatFreezesUnderIt(t *testing.T) {
	t.Parallel()
	m, c := startCluster(t, 0, testkit.ShortSession)
	standby, stuck := c.NewNimbus(), c.NewNimbus()
	stuck.Start("-c", "storm.zookeeper.session.timeout=20000")
	m.awaitNimbuses(2)
	m.Setenv("RAINBAND_NIMBUS_SEEDS", fmt.Sprintf("127.0.0.1:%d,127.0.0.1:%d", c.Nimbus.Port, standby.Port))
	stuck.Signal(syscall.SIGSTOP) // The leader spends seconds on copying the bundle to it, with the request open.
	submit := m.Start(m.deployArgs("submit", "first", "--detach")...)
	submit.WaitFor("the upload", func() bool {
		return slices.ContainsFunc(filesIn(c.Nimbus, "stormdist"), func(name string) bool { return name[0] != '.' })
	})
	c.Nimbus.Signal(syscall.SIGSTOP)
	stuck.Kill()
	startAs("leading", standby)
	submit.Wait().WantStatus(0)
	m.wantList("numbers WAITING")
}

func TestAnUpdateOutlivesTheNimbusThatBeganIt(t *testing.T) {
	t.Parallel()
	m, c := startCluster(t, 1)
	m.deploy("submit", "first").WantStatus(0)
	m.awaitFlow("first")
	for _, step := range []struct{ stamp, killAt, result string }{
		{"second", "draining version 1", "numbers is updated"},
		{"broken", "starting version 3", "Version 2 is running again"},
	} {
		update := m.Start(m.deployArgs("update", step.stamp)...)
		c.Nimbus.WaitForOutput(step.killAt)
		c.Nimbus.Kill()
		c.Nimbus.Start()
		update.Wait().WantStderr(step.result)
		m.awaitFlow("second")
	}
	m.killAndWantNoLoss()
}

func TestASubmitIsDoneOrNotWhereverNimbusIsKilled(t *testing.T) {
	t.Parallel()
	m, c := startCluster(t, 1)
	var bundles, logged int
	stored := func() bool { return len(filesIn(c.Nimbus, "stormdist")) > bundles }
	for point, reached := range map[string]func() bool{
		"the upload":   func() bool { return len(filesIn(c.Nimbus, "inbox")) > 0 || stored() },
		"the bundle":   stored,
		"the records":  func() bool { return strings.Contains(c.Nimbus.Stderr()[logged:], "starting version 1") },
		"the go-ahead": func() bool { return strings.Contains(c.Nimbus.Stderr()[logged:], "running version 1") },
	} {
		m.Write("ballast", noise(16<<20))
		bundles, logged = len(filesIn(c.Nimbus, "stormdist")), len(c.Nimbus.Stderr())
		submit := m.Start(m.deployArgs("submit", "first")...)
		submit.WaitFor(point, reached)
		c.Nimbus.Kill()
		submit.Kill()
		if left := filesIn(startAs("leading", c.Nimbus), "inbox"); len(left) > 0 {
			t.Errorf("killed at %s, Nimbus left %v", point, left)
		}
		if len(report[[]status](m, "list")) == 0 {
			m.deploy("submit", "first").WantStatus(0)
		}
		m.awaitFlow("first")
		m.wantList("numbers ACTIVE")
		m.killAndWantNoLoss()
	}
}

func TestUnusedBundlesAreRemoved(t *testing.T) {
	t.Parallel()
	m, c := startCluster(t, 0)
	for _, name := range []string{"kept", "killed"} {
		m.Write("name", name)
		m.deploy("submit", "first", "--name", name, "--detach").WantStatus(0)
	}
	m.MustRun("kill", "killed")
	c.Nimbus.Interrupt().WantStatus(0)
	c.Nimbus.Start("-c", "nimbus.cleanup.inbox.freq.secs=0.05", "-c", "nimbus.inbox.jar.expiration.secs=0.001")
	kept := []string{report[struct{ Bundle string }](m, "status", "kept").Bundle}
	testkit.WaitFor(t, "only the bundle in use to be left", func() bool { return slices.Equal(filesIn(c.Nimbus, "stormdist"), kept) })
}
