package engine_test

import (
	"slices"
	"strings"
	"testing"

	"rainband/tests/testkit"
)

func TestAFloodedBoltThatWaitsForTaskIDsKeepsGoing(t *testing.T) {
	t.Parallel()
	for gear, work := range map[string]string{
		"classic": classic("\n    assert emit_and_wait(tup['tuple'], tup) == [1]\n    ack(tup)"),
		"batched": bolt("\n    def process(self, tup): assert self.emit(tup.values, need_task_ids=True) == [1]"),
	} {
		t.Run(gear, func(t *testing.T) {
			run := project(t, counting("quiet: true")+through(""), files{"work.py": work}).Start("run")
			run.WaitForOutput(`{"n":3000}`)
			wantSmall(t, run)
			result := run.Interrupt().WantStatus(0)
			results := printed(t, result.Stdout)
			wantEqual(t, "results", results, upTo(len(results)))
			wantTimes(t, result.Stderr, "replayed", 0)
		})
	}
}

func TestAnUntrackedSpoutIsSlowedToItsBolt(t *testing.T) {
	p := project(t, strings.Replace(counting("untracked: true"), "source.py", "own.py", 1)+through(""), passing("if not os.path.exists('go'): time.sleep(0.1)"))
	p.Write("own.py", spout(`
    def next_tuple(self):
        super().next_tuple()
        kit.note("emitted", self.last)`))
	run := p.Start("run")
	run.WaitForOutput(`{"n":25}`)
	// What is queued must drain on Ctrl-C, at ten a second.
	if ahead := len(noted(t, p, "emitted")) - len(printed(t, run.Stdout())); ahead > 150 {
		t.Errorf("the spout is %d tuples ahead", ahead)
	}
	wantSmall(t, run)
	p.Write("go", "")
	result := run.Interrupt().WantStatus(0)
	wantEqual(t, "results", printed(t, result.Stdout), noted(t, p, "emitted"))
	wantTimes(t, result.Stderr, "the stream is untracked", 1)
}

func TestAQuickBoltDoesNotPileUpWorkForASlowOne(t *testing.T) {
	t.Parallel()
	for guarantee, most := range map[string]int{"at-least-once": 1000, "exactly-once": 2000, "at-most-once": 2000} {
		t.Run(guarantee, func(t *testing.T) {
			p := project(t, "guarantee: "+guarantee+"\n"+readingLines+`bolts:
  quick: {pipe: cat, inputs: [source], outputs: [n]}
  work: {run: python3 work.py, inputs: [quick], outputs: [n]}
  print: {use: stdout, inputs: [work]}
`, passing("if not os.path.exists('go'): time.sleep(0.1)"))
			p.Write("input.txt", asLines(upTo(100_000)))
			run := p.Start("run")
			run.WaitForOutput(`{"n":20}`)
			startDraining(run)
			done := len(printed(t, run.Stdout()))
			p.Write("go", "")
			if left := len(printed(t, run.Wait().WantStatus(0).Stdout)) - done; left > most {
				t.Errorf("%d tuples were left to drain, at ten a second", left)
			}
		})
	}
}

func TestAStalledBoltHoldsMemoryFlat(t *testing.T) {
	p := project(t, `spouts:
  source: {run: python3 own.py, outputs: [n, text], config: {quiet: true}}
`+through("timeout: 1h")+metronome, passing("if n == 20000:\n    kit.note('stalled')\n    kit.wait_for('go')"))
	p.Write("own.py", spout(`
    def next_tuple(self):
        self.last += 1
        self.emit([self.last, "x" * 2000], id=self.last)`))
	run := p.Start("run")
	waitForNotes(run, p, "stalled", 1)
	waitForNotes(run, p, "ticks", len(p.Read("ticks"))+20)
	wantSmall(t, run)
	startDraining(run)
	p.Write("go", "")
	results := printed(t, run.Wait().WantStatus(0).Stdout)
	wantEqual(t, "results", results, upTo(len(results)))
	if len(results) > 25000 {
		t.Errorf("the spout got to %d while its bolt stood at 20000", len(results))
	}
}

func TestOneInputMayYieldAFloodOfEmits(t *testing.T) {
	p := project(t, counting("count: 1")+`bolts:
  fan: {run: python3 fan.py, inputs: [source], outputs: [n], timeout: `+roomy+`}
  work: {run: python3 work.py, inputs: [fan], outputs: [n]}
  print: {use: stdout, inputs: [work]}
`, passing("if n % 1000 == 0: time.sleep(0.06)"))
	p.Write("fan.py", bolt(`
    def process(self, tup):
        for n in range(1, 100_001):
            self.emit([n])`))
	wantEqual(t, "results", printed(t, p.MustRun("run").Stdout), upTo(100_000))
	wantEqual(t, "acks", noted(t, p, "acks"), upTo(1))
}

const cycle = `bolts:
  ping: {run: python3 ping.py, inputs: [source, pong], outputs: [n, laps]}
  pong: {run: python3 pong.py, inputs: [ping], outputs: {default: [n, laps], out: [n]}}
  print: {use: stdout, inputs: [{from: pong, stream: out}]}
`

var cyclers = files{
	"ping.py": bolt(`
    def process(self, tup):
        self.emit([tup[0], 0 if tup.component == "source" else tup["laps"]])`),
	"pong.py": bolt(`
    def process(self, tup):
        n, laps = tup
        if (n, laps) == (500, 1) and kit.first_time("paused"):
            time.sleep(0.5)
        if laps == 2:
            self.emit([n], stream="out")
        else:
            self.emit([n, laps + 1])
            self.emit([n, laps + 1])`),
}

func TestACycleDrainsUnderAFlood(t *testing.T) {
	t.Parallel()
	for _, guarantee := range []string{"at-least-once", "at-most-once"} {
		t.Run(guarantee, func(t *testing.T) {
			settings := "guarantee: " + guarantee + "\nconfig: {rainband.queue.max.bytes: 2000}\n"
			result := project(t, settings+counting("count: 5000, quiet: true")+cycle, cyclers).MustRun("run")
			wantEqual(t, "results", printed(t, result.Stdout), slices.Sorted(slices.Values(slices.Repeat(upTo(5000), 4))))
		})
	}
}

func TestACycleIsRefusedWithFinish(t *testing.T) {
	p := project(t, counting("count: 1")+cycle, cyclers)
	p.Write("ping.py", bolt("\n    def process(self, tup): pass\n    def finish(self): pass"))
	p.Run("run").WantStatus(2).WantStderr("ping", "`finish`", "cycle")
}

func TestACycleIsRefusedWithExactlyOnce(t *testing.T) {
	p := project(t, "guarantee: exactly-once\n"+counting("count: 1")+cycle, cyclers)
	p.Run("run").WantStatus(2).WantStderr("cycle")
}

// sizes is a bolt that emits the size of each batch, after running a line.
func sizes(line string) files {
	return files{"work.py": bolt("\n    def process_batch(self, tups):\n        " + line + "\n        self.emit([len(tups)])")}
}

func TestBatchMaxAndWait(t *testing.T) {
	t.Parallel()
	t.Run("full batches do not wait", func(t *testing.T) {
		p := project(t, counting("count: 1500")+through("batch: {max: 500, wait: 1h}"), sizes("pass"))
		wantEqual(t, "sizes", printed(t, p.MustRun("run").Stdout), []int{500, 500, 500})
	})
	t.Run("a short batch goes after the wait", func(t *testing.T) {
		p := project(t, readingLines+through("batch: {max: 100, wait: "+roomy+"}"), sizes("pass"))
		p.Write("input.txt", asLines(upTo(130)))
		wantEqual(t, "sizes", printed(t, p.MustRun("run").Stdout), []int{30, 100})
	})
	t.Run("large tuples fill a batch early", func(t *testing.T) {
		p := project(t, readingLines+through("batch: {max: 500, wait: 1h}"), sizes("pass"))
		p.Write("input.txt", strings.Repeat(strings.Repeat("x", 300_000)+"\n", 10))
		wantEqual(t, "sizes", printed(t, p.MustRun("run").Stdout), slices.Repeat([]int{1}, 10))
	})
	t.Run("max alone", func(t *testing.T) {
		p := project(t, counting("count: 500")+through("batch: {max: 7}"), sizes("pass"))
		if largest := slices.Max(printed(t, p.MustRun("run").Stdout)); largest != 7 {
			t.Errorf("the largest batch has %d tuples", largest)
		}
	})
	t.Run("a drain does not wait", func(t *testing.T) {
		p := project(t, counting("count: 5")+through("batch: {max: 100, wait: 1h}")+metronome, sizes("pass"))
		run := p.Start("run")
		waitForNotes(run, p, "seen", 5)
		wantEqual(t, "sizes", printed(t, run.Interrupt().WantStatus(0).Stdout), []int{5})
	})
}

func TestBatchesGrowPastAFixedCostPerCall(t *testing.T) {
	t.Parallel()
	for name, bolts := range map[string]string{
		"process_batch": through(""),
		"pipe":          strings.Replace(through("scope: batch"), "run: python3 work.py", "pipe: sleep 0.1; wc -l, types: {n: int}", 1),
	} {
		t.Run(name, func(t *testing.T) {
			p := project(t, readingLines+bolts, sizes("time.sleep(0.1)"))
			p.Write("input.txt", asLines(upTo(20_000)))
			if calls := printed(t, p.MustRun("run").Stdout); len(calls) > 40 {
				t.Errorf("20,000 tuples took %d calls: %v", len(calls), calls)
			}
		})
	}
}

func TestConcurrentCallsOverlap(t *testing.T) {
	p := project(t, counting("count: 4")+through("concurrency: 4, timeout: 1h"), passing(`kit.note("inside", n)
while len(open("inside").readlines()) < 4: time.sleep(0.01)`))
	wantEqual(t, "results", printed(t, p.MustRun("run").Stdout), upTo(4))
}

// gathering is a bolt that holds its tuples until a tick finds the file `go`, and then runs a line and emits their sum.
func gathering(line string) files {
	return files{"work.py": bolt(`
    auto_ack = False
    config = {"topology.tick.tuple.freq.secs": 0.1}
    held = []
    def process(self, tup):
        self.held.append(tup)
        kit.note("held", tup[0])
    def process_tick(self):
        if self.held and os.path.exists("go"):
            ` + line + `
            self.emit([sum(tup[0] for tup in self.held)], anchors=self.held)
            self.ack(self.held)
            self.held = []`)}
}

func sum(numbers []int) (total int) {
	for _, n := range numbers {
		total += n
	}
	return total
}

func TestAStopLetsTicksFlushWhatIsHeld(t *testing.T) {
	p := project(t, counting("topology.max.spout.pending: 40")+through(""), gathering("pass"))
	run := p.Start("run")
	waitForNotes(run, p, "held", 40)
	startDraining(run)
	p.Write("go", "")
	wantEqual(t, "results", printed(t, run.Wait().WantStatus(0).Stdout), []int{sum(upTo(40))})
	wantEqual(t, "acks", noted(t, p, "acks"), upTo(40))
}

func TestABoltThatHoldsTuplesRecoversFromACrash(t *testing.T) {
	p := project(t, counting("count: 300")+through(""), gathering("kit.note('flushes'); kit.first_time('crashed') and os._exit(1)"))
	run := p.Start("run")
	waitForNotes(run, p, "held", 300)
	p.Write("go", "")
	if total := sum(printed(t, run.Wait().WantStatus(0).Stdout)); total != sum(upTo(300)) {
		t.Errorf("the sums add up to %d", total)
	}
	wantEqual(t, "acks", noted(t, p, "acks"), upTo(300))
	if flushes := len(p.Read("flushes")); flushes > 12 {
		t.Errorf("the replay took %d ticks", flushes)
	}
}

func TestPoisonIsFoundAmongHeldTuples(t *testing.T) {
	p := project(t, counting("count: 40")+through("retry: {backoff: 1ms}"), gathering("if any(tup[0] == 7 for tup in self.held): os._exit(1)"))
	p.Write("go", "")
	result := p.Run("run")
	wantEqual(t, "dead letters", lettered(t, deadLetters(t, p, result)), []int{7})
	wantEqual(t, "total", []int{sum(printed(t, result.Stdout))}, []int{sum(upTo(40, 7))})
}

func TestAFailedEmitWithManyAnchorsFailsThemAll(t *testing.T) {
	p := project(t, strings.Replace(counting("count: 5"), "source.py", "own.py", 1)+`bolts:
  work: {run: python3 work.py, inputs: [source], outputs: [n]}
  refuse: {run: python3 refuse.py, inputs: [work]}
`, gathering("pass"))
	p.Write("own.py", noting)
	p.Write("refuse.py", bolt("\n    def process(self, tup): raise ValueError(tup[0])"))
	run := p.Start("run")
	waitForNotes(run, p, "held", 5)
	p.Write("go", "")
	run.Wait().WantStderr("ValueError: 15")
	wantEqual(t, "fails", noted(t, p, "fails"), upTo(5))
	wantEqual(t, "acks", noted(t, p, "acks"), nil)
}

func TestARecordIsAckedOnlyWhenEveryBranchIs(t *testing.T) {
	p := project(t, counting("count: 1")+through("")+metronome, passing("kit.wait_for('go')"))
	run := p.Start("run")
	waitForNotes(run, p, "seen", 1)
	waitForNotes(run, p, "ticks", len(p.Read("ticks"))+5)
	wantEqual(t, "early acks", testkit.Lines(p.Read("acks")), nil)
	p.Write("go", "")
	run.Wait().WantStatus(0)
	wantEqual(t, "acks", noted(t, p, "acks"), upTo(1))
}
