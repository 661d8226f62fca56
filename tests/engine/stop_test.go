package engine_test

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"rainband/tests/testkit"
)

const interrupt = syscall.SIGINT

// startDraining returns once the spouts are to emit no more.
func startDraining(run *testkit.Process) {
	run.Signal(interrupt)
	run.WaitForOutput("draining; interrupt again")
}

func TestASignalDrainsAndFinishes(t *testing.T) {
	t.Parallel()
	for _, signal := range []os.Signal{interrupt, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			p := project(t, counting("")+through(""), files{"work.py": adding("pass", "pass")})
			run := p.Start("run")
			waitForNotes(run, p, "acks", 100)
			run.Signal(signal)
			result := run.Wait().WantStatus(0)
			acks := noted(t, p, "acks")
			wantEqual(t, "acks", acks, upTo(len(acks)))
			wantEqual(t, "results", printed(t, result.Stdout), []int{sum(acks)})
		})
	}
}

func TestASecondInterruptForcesTheStop(t *testing.T) {
	p := project(t, counting("")+through("timeout: 1h"), passing("kit.note('stuck')\ntime.sleep(3600)"))
	run := p.Start("run")
	waitForNotes(run, p, "stuck", 1)
	startDraining(run)
	run.Interrupt().WantStatus(1).WantStderr("stopped before the topology had drained")
	testkit.WaitFor(t, "every descendant to go", func() bool { return len(run.Descendants()) == 0 })
}

func TestAnInterruptEndsASlowStart(t *testing.T) {
	p := project(t, counting("")+through("start_timeout: 1h"), files{"work.py": imports + "kit.note('starting')\ntime.sleep(3600)"})
	run := p.Start("run")
	waitForNotes(run, p, "starting", 1)
	wantEqual(t, "results", printed(t, run.Interrupt().Stdout), nil)
}

func TestForEndsAnEndlessSpout(t *testing.T) {
	p := project(t, counting("topology.max.spout.pending: 5")+through(""), passing("time.sleep(0.01)"))
	results := printed(t, p.MustRun("run", "--for", roomy).Stdout)
	wantEqual(t, "results", results, upTo(max(len(results), 1)))
	wantEqual(t, "acks", noted(t, p, "acks"), results)
}

func TestUntilIdleWaitsForASpoutThatIsOnlyHeldBack(t *testing.T) {
	p := project(t, strings.Replace(counting("count: 3, topology.max.spout.pending: 1"), "source.py", "own.py", 1)+through(""),
		passing("if n == 1: time.sleep(5)"))
	p.Write("own.py", spout("\n    def done(self): pass"))
	wantEqual(t, "results", printed(t, p.MustRun("run", "--until-idle", roomy).Stdout), upTo(3))
}

func TestAClosedPipeEndsTheRunQuietly(t *testing.T) {
	p := project(t, counting("quiet: true")+through(""), passing(""))
	result := p.RunProgram("bash", "-o", "pipefail", "-c", `"$0" run | head -n 3`, testkit.Binary(t)).WantStatus(0)
	wantEqual(t, "results", printed(t, result.Stdout), upTo(3))
	wantEqual(t, "stderr", testkit.Lines(result.Stderr), nil)
}

func TestTheSummaryGoesToStderrUnlessQuiet(t *testing.T) {
	p := project(t, counting("count: 1200")+through(""), passing(""))
	wantTimes(t, p.MustRun("run").WantStderr("trial finished in", "1,200 records read, 1,200 acked").Stderr, "\x1b", 0)
	wantEqual(t, "stderr", testkit.Lines(p.MustRun("run", "-q").Stderr), nil)
}

func TestBadInputExitsWithTwo(t *testing.T) {
	p := project(t, counting("count: 1")+through(""), passing(""))
	p.Run("run", "--for", "soon").WantStatus(2).WantStderr("--for")
	p.Run("run", "--for", "-1s").WantStatus(2).WantStderr("--for")
	p.Run("run", "nowhere").WantStatus(2).WantStderr("nowhere")
	p.Run("run", "-c", "rainband.queue.max.bytes=0").WantStatus(2).WantStderr("rainband.queue.max.bytes")
	p.Write("topology.yaml", counting("")+"bolts:\n  print: {use: stdout, inputs: [sauce]}\n")
	p.Run("run").WantStatus(2).WantStderr("sauce")
}
