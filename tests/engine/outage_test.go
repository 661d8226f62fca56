package engine_test

import (
	"testing"

	"rainband/tests/testkit"
)

// inBothGuarantees runs a test on a topology that reads the numbers up to last into work.py.
func inBothGuarantees(t *testing.T, config string, work files, last int, test func(t *testing.T, p *testkit.Project)) {
	t.Helper()
	t.Parallel()
	for _, guarantee := range []string{"at-least-once", "exactly-once"} {
		t.Run(guarantee, func(t *testing.T) {
			p := project(t, "guarantee: "+guarantee+"\nconfig: {"+config+"}\n"+readingLines+through(""), work)
			p.Write("input.txt", asLines(upTo(last)))
			test(t, p)
		})
	}
}

func TestAnOutageWhoseFailuresAreSlowDeadLettersNothing(t *testing.T) {
	// The first record to fail can use up its attempts before enough others have failed.
	work := passing("if n > 3 and not os.path.exists('up'):\n    time.sleep(0.5)\n    raise OSError('timed out')")
	inBothGuarantees(t, "rainband.outage.give.up.secs: 600, rainband.outage.records: 5, rainband.retry.attempts: 2", work, 100, func(t *testing.T, p *testkit.Project) {
		t.Helper()
		run := p.Start("run")
		run.WaitForOutput("input is paused")
		p.Write("up", "")
		wantEqual(t, "results", printed(t, run.Wait().WantStatus(0).Stdout), upTo(100))
	})
}

func TestAnOutageThatBeginsInTheLastBatchDeadLettersNothing(t *testing.T) {
	// The batch's earlier tuples are acked only after its failures have been reported.
	work := passing("assert n <= 2950 or os.path.exists('up')")
	inBothGuarantees(t, "rainband.outage.give.up.secs: 3", work, 3000, func(t *testing.T, p *testkit.Project) {
		t.Helper()
		result := p.Run("run").WantStatus(1).WantStderr("every record has been failing in work")
		wantTimes(t, result.Stderr, "dead-lettered", 0)
	})
}
