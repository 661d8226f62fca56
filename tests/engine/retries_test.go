package engine_test

import (
	"slices"
	"strings"
	"testing"

	"rainband/tests/testkit"
)

// prompt shortens every backoff.
const prompt = "retry: {backoff: 1ms, max_backoff: 20ms}"

func TestAPassingFailureIsReplayedWithoutItsUnsentEmits(t *testing.T) {
	p := project(t, counting("count: 10")+through(""), passing("if n == 4 and kit.first_time('failed'):\n    self.emit([-1])\n    raise OSError('blip')"))
	result := p.MustRun("run").WantStderr("OSError: blip", "1 record replayed, so some output may be repeated")
	wantEqual(t, "results", printed(t, result.Stdout), upTo(10))
}

func TestRetryPolicy(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		spout, bolt string
		attempts    int
	}{
		"default":         {"", "", 3},
		"the spout's":     {", rainband.retry.attempts: 2", "", 2},
		"the bolt's wins": {", rainband.retry.attempts: 2", "retry: {attempts: 5, backoff: 1ms}", 5},
	} {
		t.Run(name, func(t *testing.T) {
			p := project(t, counting("count: 1"+c.spout)+through(c.bolt), passing("kit.note('tries')\nraise ValueError('bad')"))
			if letters := deadLetters(t, p, p.Run("run")); len(letters) != 1 || letters[0].Attempts != c.attempts {
				t.Errorf("the letters are %+v", letters)
			}
			wantTimes(t, p.Read("tries"), "\n", c.attempts)
		})
	}
}

func TestBackoffDoubles(t *testing.T) {
	p := project(t, counting("count: 1")+through("retry: {backoff: 300ms}"), passing("kit.note('tries', time.monotonic())\nraise ValueError"))
	p.Run("run").WantStatus(3)
	// Load can only lengthen the pauses.
	if at := testkit.Records[float64](t, p.Read("tries")); at[1]-at[0] < 0.3 || at[2]-at[1] < 0.6 {
		t.Errorf("the tries were at %v", at)
	}
}

func TestRejectSkipsRetriesAndAppendsToTheChosenFile(t *testing.T) {
	p := project(t, counting("count: 3")+through(""), passing("if n == 2:\n    kit.note('tries')\n    return self.reject(tup, 'too even')"))
	p.Run("run", "--dead-letters", "out/dead.jsonl").WantStatus(3)
	letters := deadLetters(t, p, p.Run("run", "--dead-letters", "out/dead.jsonl"))
	wantEqual(t, "dead letters", lettered(t, letters), []int{2, 2})
	wantTimes(t, p.Read("tries"), "\n", 2)
	wantTimes(t, p.Read("out/dead.jsonl"), "too even", 2)
}

func TestARecordIsNotAckedIfItsLetterCannotBeKept(t *testing.T) {
	p := project(t, counting("count: 1")+through(prompt), passing("raise ValueError"))
	p.Run("run", "--dead-letters", "work.py/dead.jsonl").WantStatus(1).WantStderr("cannot keep dead letters in work.py/dead.jsonl")
	wantEqual(t, "acks", noted(t, p, "acks"), nil)
}

func TestOnlyPoisonIsDeadLettered(t *testing.T) {
	t.Parallel()
	whole := func(bad string) files {
		return files{"work.py": bolt(`
    def process_batch(self, tups):
        for n in [int(tup[0]) for tup in tups]:
            assert not (` + bad + `)
            self.emit([n])`)}
	}
	scattered, block := func(n int) bool { return n%10 == 0 }, func(n int) bool { return n > 500 && n <= 700 }
	for name, c := range map[string]struct {
		work files
		bad  func(int) bool
	}{
		"scattered":            {passing("assert n % 10"), scattered},
		"scattered in batches": {whole("n % 10 == 0"), scattered},
		"a block":              {passing("assert not 500 < n <= 700"), block},
		"a block in batches":   {whole("500 < n <= 700"), block},
		"a leading block":      {passing("assert n > 200"), func(n int) bool { return n <= 200 }},
		"the last record":      {whole("n == 2000"), func(n int) bool { return n == 2000 }},
	} {
		t.Run(name, func(t *testing.T) {
			p := project(t, readingLines+through(""), c.work)
			p.Write("input.txt", asLines(upTo(2000)))
			result := p.Run("run")
			wantEqual(t, "dead letters", lettered(t, deadLetters(t, p, result)), slices.DeleteFunc(upTo(2000), func(n int) bool { return !c.bad(n) }))
			wantEqual(t, "results", printed(t, result.Stdout), slices.DeleteFunc(upTo(2000), c.bad))
		})
	}
}

func TestAnOutagePausesInputAndLosesNothing(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ failure, keys string }{
		"quick failures": {"raise OSError('down')", ""},
		"slow failures":  {"time.sleep(0.1); raise OSError('down')", ""},
		"crashes":        {"os._exit(1)", "config: {rainband.outage.records: 5}"},
		"three tasks":    {"raise OSError('down')", "parallelism: 3"},
	} {
		t.Run(name, func(t *testing.T) {
			p := project(t, "config: {rainband.outage.give.up.secs: 600}\n"+readingLines+through("retry: {max_backoff: 100ms}, "+c.keys),
				passing("if not os.path.exists('up'):\n    kit.note('tries')\n    "+c.failure))
			p.Write("input.txt", asLines(upTo(3000)))
			run := p.Start("run")
			run.WaitForOutput("input is paused: every record is failing in work")
			waitForNotes(run, p, "tries", len(p.Read("tries"))+8)
			p.Write("up", "")
			wantEqual(t, "results", printed(t, run.Wait().WantStatus(0).WantStderr("input resumes").Stdout), upTo(3000))
		})
	}
}

func TestALastingOutageEndsAFiniteRun(t *testing.T) {
	p := project(t, "config: {rainband.outage.give.up.secs: 1}\n"+readingLines+through(""), passing("raise OSError('no database')"))
	p.Write("input.txt", asLines(upTo(500)))
	result := p.Run("run").WantStatus(1).WantStderr("every record has been failing in work", "rainband.outage.give.up.secs", "no database")
	wantTimes(t, result.Stderr, "dead-lettered", 0)
}

func TestASpoutThatHandlesFailuresReplaysForItself(t *testing.T) {
	p := project(t, strings.Replace(counting("count: 5"), "source.py", "own.py", 1)+through(""),
		passing("kit.note('tries', n)\nassert n != 3 or open('tries').read().count('3') > 5"))
	p.Write("own.py", spout("\n    def fail(self, id): self.emit([id], id=id)"))
	wantEqual(t, "results", printed(t, p.MustRun("run").WantStderr("some output may be repeated").Stdout), upTo(5))
}

func TestAtMostOnceNeverReplays(t *testing.T) {
	p := project(t, "guarantee: at-most-once\n"+counting("count: 10")+through(""), passing("kit.note('tries', n)\nassert n != 4"))
	result := p.MustRun("run").WantStderr("AssertionError")
	wantEqual(t, "results", printed(t, result.Stdout), upTo(10, 4))
	wantEqual(t, "tries", noted(t, p, "tries"), upTo(10))
	wantEqual(t, "acks", noted(t, p, "acks"), upTo(10))
}

func TestAnUntrackedTupleThatFailsIsDeadLettered(t *testing.T) {
	p := project(t, counting("count: 5, untracked: true")+through(""), passing("assert n != 4"))
	wantEqual(t, "dead letters", lettered(t, deadLetters(t, p, p.Run("run"))), []int{4})
}
