package testkit_test

import (
	"slices"
	"testing"

	"rainband/tests/proctree"
	"rainband/tests/testkit"
)

func TestRunReportsStatusAndOutput(t *testing.T) {
	p := testkit.NewProject(t, nil)
	p.Run("--no-such-flag").WantStatus(2).WantStderr("--no-such-flag")
}

func TestCommandsGetAPrivateHome(t *testing.T) {
	p := testkit.NewProject(t, map[string]string{"bin/home": "#!/bin/sh\necho \"$HOME\"\n"})
	p.PrependPath(p.Path("bin"))
	if got := p.RunProgram("sh", "-c", "home").Stdout; got != p.Home+"\n" {
		t.Errorf("HOME is %q, want %q", got, p.Home)
	}
}

func TestCleanupEndsOrphans(t *testing.T) {
	var orphans []proctree.Info
	t.Run("leaves an orphan", func(t *testing.T) {
		parent := testkit.NewProject(t, nil).StartProgram("sh", "-c", "sleep 600 & echo started; wait")
		parent.WaitForOutput("started")
		parent.Kill()
		orphans = parent.Descendants()
	})
	if len(orphans) != 1 {
		t.Fatalf("followed %v, want the one orphan", orphans)
	}
	running, err := proctree.List()
	if err != nil {
		t.Fatal(err)
	}
	if slices.ContainsFunc(running, func(p proctree.Info) bool { return p.PID == orphans[0].PID }) {
		t.Errorf("%v outlived its test", orphans[0])
	}
}
