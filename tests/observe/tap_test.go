package observe_test

import (
	"strings"
	"syscall"
	"testing"

	"rainband/tests/testkit"
)

func TestTapShowsTuplesOnlyAsText(t *testing.T) {
	s := submit(t, `
    config: {pause: 0.01, text: "<b>\e[2J\u009b\u202e"}
config: {topology.workers: 2}
bolts:
  fork: {run: python3 step.py, parallelism: 2, inputs: [numbers], outputs: {default: [n, text], tens: [n]}}
  sink: {run: python3 step.py, inputs: [{from: fork, stream: tens}]}
`)
	text := s.MustRun("tap", "job", "numbers", "-n", "3").WantStdout("numbers[3] default [", "<b>").Stdout
	equal(t, "lines", len(testkit.Lines(text)), 3)
	text += s.MustRun("tap", "job", "fork", "-n", "3", "--json").Stdout
	equal(t, "raw control characters", strings.ContainsAny(text, "\x1b\u009b\u202e"), false)
	for _, args := range [][]string{{"fork", "--stream", "tens"}, {"fork", "--to", "sink"}, {"sink"}} {
		for _, tuple := range testkit.Records[struct {
			Component, Stream string
			Values            []int
		}](t, s.MustRun(append([]string{"tap", "job", "-n", "2", "--json"}, args...)...).WantStdout("values").Stdout) {
			if tuple.Component != "fork" || tuple.Stream != "tens" || tuple.Values[0]%10 != 0 {
				t.Errorf("tap %v showed %+v", args, tuple)
			}
		}
	}
	s.Run("tap", "job", "frok").WantStatus(1).WantStderr(`no component "frok"; it has fork, numbers, sink`)
	s.Run("tap", "job", "fork", "--stream", "ones").WantStatus(1).WantStderr("no such stream")
	s.Run("tap", "job", "fork", "--rate", "5000").WantStatus(2)

	tap := s.Start("tap", "job", "sink")
	tap.WaitForOutput("tens")
	s.MustRun("rebalance", "job", "-n", "1")
	s.MustRun("tap", "job", "sink", "-n", "1")
	before := len(tap.Stdout())
	tap.WaitFor("tuples after the rebalance", func() bool { return len(tap.Stdout()) > before })
	s.MustRun("kill", "job")
	tap.Wait().WantStatus(0)
}

func TestATapThatIsNotReadHoldsNothingBack(t *testing.T) {
	s := submit(t, `
    config: {repeat: 1000}
bolts:
  sink: {run: python3 step.py, inputs: [numbers]}
`)
	tap := s.Start("tap", "job", "numbers", "--rate", "1000")
	tap.WaitForOutput("…\n")
	if line := testkit.Lines(tap.Stdout())[0]; len(line) > 4200 {
		t.Errorf("a line of %d bytes", len(line))
	}
	tap.Signal(syscall.SIGSTOP)
	defer tap.Signal(syscall.SIGCONT)
	from := s.await("a report", func(status) bool { return true }).of("sink").Total.Acked
	got := s.await("far more tuples than any buffer holds", func(got status) bool { return got.of("sink").Total.Acked > from+20_000 })
	equal(t, "failures", got.of("numbers").Total.Failed, 0)
}
