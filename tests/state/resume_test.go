package state

import (
	"testing"

	"rainband/tests/testkit"
)

// killedLines is so many that the runs which are to be killed do not finish first, even if the kills come seconds late.
const killedLines = 12_000

func TestCountsFollowTheirKeysThroughAKillAndARescale(t *testing.T) {
	t.Parallel()
	input := text(1, killedLines)
	p := countProject(t, input)
	p.Setenv("PAUSE", "0.002")
	for _, change := range [][2]string{{"parallelism: 2", "parallelism: 3"}, {"parallelism: 3", "parallelism: 1"}} {
		run := p.Start("run", "--data-dir", "data")
		awaitMore(p, run, len(p.Read("running.jsonl"))+5000)
		run.Kill()
		edit(t, p, "topology.yaml", change[0], change[1])
	}
	p.Setenv("PAUSE", "0")
	p.MustRun("run", "--data-dir", "data")
	wantExact(t, p, countWords(input))
}

func TestAnInterruptSuspendsARunThatCanResume(t *testing.T) {
	t.Parallel()
	input := text(1, 8000)
	p := countProject(t, input)
	p.Setenv("PAUSE", "0.005")
	run := p.Start("run", "--data-dir", "data")
	awaitMore(p, run, 0)
	run.Interrupt().WantStatus(0)
	if got := p.Read("totals.jsonl"); got != "" {
		t.Fatalf("the bolt finished, though its input has not ended:\n%.200s", got)
	}
	p.Setenv("PAUSE", "0")
	p.MustRun("run", "--data-dir", "data").WantStderr("resuming")
	wantExact(t, p, countWords(input))
}

func TestAnInterruptFinishesARunThatCannotResume(t *testing.T) {
	t.Parallel()
	p := countProject(t, text(1, 8000))
	p.Setenv("PAUSE", "0.005")
	run := p.Start("run")
	awaitMore(p, run, 0)
	run.Interrupt().WantStatus(0)
	wantRunningCounts(t, p, totals(t, p))
}

func TestAnIdleRunFinishesThoughItCanResume(t *testing.T) {
	t.Parallel()
	p := countProject(t, text(1, 5))
	edit(t, p, "topology.yaml", "path: input.txt", "path: input.txt, follow: true")
	p.MustRun("run", "--data-dir", "data", "--until-idle", "4s")
	wantExact(t, p, countWords(text(1, 5)))
}

func TestACompleteRunFinishesAgainOnlyAfterNewInput(t *testing.T) {
	t.Parallel()
	p := countProject(t, text(1, 100))
	p.MustRun("run", "--data-dir", "data")
	p.MustRun("run", "--data-dir", "data")
	wantExact(t, p, countWords(text(1, 100)))

	p.Write("input.txt", text(1, 100)+text(2, 5))
	p.Write("totals.jsonl", "")
	p.MustRun("run", "--data-dir", "data")
	wantExact(t, p, countWords(text(1, 100)+text(2, 5)))
}

func TestTwoRunsCannotShareADataFolder(t *testing.T) {
	t.Parallel()
	p := countProject(t, text(1, 8000))
	p.Setenv("PAUSE", "0.05")
	awaitMore(p, p.Start("run", "--data-dir", "data"), 0)
	p.Run("run", "--data-dir", "data").WantStatus(1).WantStderr("in use")
}

func TestAtLeastOnceStateNeverLosesAnAckedUpdate(t *testing.T) {
	t.Parallel()
	input := text(1, killedLines)
	p := countProject(t, input)
	p.Write("topology.yaml", "guarantee: at-least-once\n"+p.Read("topology.yaml"))
	p.Setenv("PAUSE", "0.002")
	for range 3 {
		run := p.Start("run", "--data-dir", "data")
		awaitMore(p, run, len(p.Read("running.jsonl"))+40000)
		run.Kill()
	}
	p.Setenv("PAUSE", "0")
	p.MustRun("run", "--data-dir", "data")
	got := totals(t, p)
	for word, want := range countWords(input) {
		if got[word] < want {
			t.Errorf("%q was counted %d times, and occurs %d times", word, got[word], want)
		}
	}
}

func TestAtLeastOnceResumesFromTheSavedPosition(t *testing.T) {
	t.Parallel()
	p := countProject(t, text(1, 500))
	p.Write("topology.yaml", "guarantee: at-least-once\n"+p.Read("topology.yaml"))
	p.MustRun("run", "--data-dir", "data")
	p.Write("input.txt", text(1, 500)+text(2, 7))
	p.Write("totals.jsonl", "")
	p.MustRun("run", "--data-dir", "data").WantStderr("7 records read")
	wantExact(t, p, countWords(text(1, 500)+text(2, 7)))
}

func TestTotalsThatWereOnlyInMemoryAreNotSilentlyLostOnResume(t *testing.T) {
	t.Parallel()
	for _, guarantee := range []string{"at-least-once", "exactly-once"} {
		t.Run(guarantee, func(t *testing.T) {
			t.Parallel()
			p := countProject(t, text(1, 8000))
			p.Write("topology.yaml", "guarantee: "+guarantee+"\n"+p.Read("topology.yaml"))
			edit(t, p, "topology.yaml", "    state: true\n", "")
			edit(t, p, "count.py", "self.state", "COUNTS")
			edit(t, p, "count.py", "class Count", "COUNTS = {}\n\n\nclass Count")
			p.Setenv("PAUSE", "0.005")
			run := p.Start("run", "--data-dir", "data")
			awaitMore(p, run, 0)
			run.Kill()
			p.Run("run", "--data-dir", "data").WantStatus(1).WantStderr("bolt count", "totals", "state: true")
		})
	}
}

func TestASpoutThatCannotResumeIsRefused(t *testing.T) {
	t.Parallel()
	p := countProject(t, "")
	edit(t, p, "topology.yaml", "use: file\n    with: {path: input.txt}", "run: python3 spout.py\n    outputs: [line]")
	p.Write("spout.py", "from rainband import Spout\nclass S(Spout):\n    def next_tuple(self): self.done()\nS().run()\n")
	p.Run("run").WantStatus(2).WantStderr("spout lines", "`position` and `seek`", "at-least-once")
}

// classicProject puts a bolt on Storm's own library in the place of the split.
func classicProject(t *testing.T, input, process string) *testkit.Project {
	t.Helper()
	p := countProject(t, input)
	p.Setenv("PYTHONPATH", testkit.StormLibraries(t))
	p.Write("split.py", "import storm\nclass Split(storm.Bolt):\n    def process(self, tup):\n"+process+"\nSplit().run()\n")
	return p
}

func TestAClassicBoltIsExactThroughItsOwnFailures(t *testing.T) {
	t.Parallel()
	for name, anchors := range map[string]string{"anchored": "[tup]", "unanchored": "[]"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := classicProject(t, text(1, 500), `
        for word in tup.values[0].split():
            storm.emit([word], anchors=`+anchors+`)
        seen = self.__dict__.setdefault("seen", set())
        (storm.ack if tup.values[0] in seen or len(seen) % 10 else storm.fail)(tup)
        seen.add(tup.values[0])`)
			p.MustRun("run")
			wantExact(t, p, countWords(text(1, 500)))
		})
	}
}

func TestABoltThatBlocksABarrierIsNamed(t *testing.T) {
	t.Parallel()
	p := classicProject(t, text(1, 5), "        pass")
	p.Run("run", "-c", "topology.enable.message.timeouts=false", "-c", "topology.message.timeout.secs=0.2",
		"-c", "topology.subprocess.timeout.secs=60", "-c", "rainband.checkpoint.timeout.secs=0.5").
		WantStatus(1).WantStderr("bolt split", "blocked a checkpoint")
}
