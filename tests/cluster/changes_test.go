package cluster

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"rainband/tests/testkit"
)

func TestEveryRecordIsAckedThroughRebalances(t *testing.T) {
	t.Parallel()
	d := deploy(t, testkit.StartCluster(t, 2), "numbers")
	d.awaitFlow()
	for _, workers := range []int{3, 1} {
		d.MustRun("rebalance", "numbers", "-n", strconv.Itoa(workers))
		d.readyWorkers(workers)
		d.awaitFlow()
	}
	d.MustRun("kill", "numbers")
	// With no fault, each drain leaves nothing to replay.
	written, acked := len(d.relayed()), testkit.Lines(d.shared.Read("acked"))
	slices.Sort(acked)
	if distinct := len(slices.Compact(acked)); written != distinct {
		t.Errorf("%d records were written, and %d acked", written, distinct)
	}
}

func TestAnUpdateLosesNothingAndABrokenOneIsUndone(t *testing.T) {
	t.Parallel()
	d := deploy(t, testkit.StartCluster(t, 2), "numbers")
	wantVersion := func(want string) {
		t.Helper()
		for _, record := range d.awaitFlow() {
			if record.Version != want {
				t.Fatalf("version %q is running, and not %q", record.Version, want)
			}
		}
	}
	wantVersion("one")
	d.Write("version", "two")
	d.send("update").WantStatus(0)
	wantVersion("two")
	d.Write("version", "broken")
	d.send("update").WantStatus(1).WantStderr("relay", "this version cannot start")
	wantVersion("two")
}

func TestLogsComeFromBothMachinesWithADeadChildsLastLines(t *testing.T) {
	t.Parallel()
	d := deploy(t, testkit.StartCluster(t, 2), "numbers")
	following := d.Start("logs", "-f", "numbers")
	says := func(port int, text string) bool {
		return slices.ContainsFunc(testkit.Lines(following.Stdout()), func(line string) bool {
			return strings.Contains(line, ":"+strconv.Itoa(port)+" relay[") && strings.HasSuffix(line, text)
		})
	}
	first, second := d.pair("source")
	if d.supervisorOf(first) == d.supervisorOf(second) {
		t.Fatal("both workers are on one supervisor")
	}
	following.WaitFor("a labelled line from each machine", func() bool {
		return says(first.Port, "a relay has opened") && says(second.Port, "a relay has opened")
	})
	d.shared.Write("crash", "")
	following.WaitFor("the dead child's last line", func() bool {
		return says(first.Port, "the last words of a relay") || says(second.Port, "the last words of a relay")
	})
	following.WaitForOutput("exit status 7")
	testkit.WaitFor(t, "the crash to be among the errors", func() bool {
		return strings.Contains(d.MustRun("errors", "numbers").Stdout, "the last words of a relay")
	})
	d.awaitFlow()
}
