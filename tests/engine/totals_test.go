package engine_test

import (
	"strings"
	"testing"

	"rainband/tests/testkit"
)

// summing follows input.txt, and prints the sum of what it has seen when it finishes.
func summing(t *testing.T, guarantee string) *testkit.Project {
	t.Helper()
	return project(t, "guarantee: "+guarantee+"\nspouts:\n  source: {use: file, with: {path: input.txt, follow: true}}\n"+through(""),
		files{"input.txt": "", "work.py": bolt(`
    total = 0
    def process(self, tup):
        self.total += int(tup[0])
        kit.note('seen')
    def finish(self):
        self.emit([self.total])`)})
}

func TestARunDoesNotResumeWithPartOfItsTotalsUnasked(t *testing.T) {
	t.Parallel()
	for _, guarantee := range []string{"at-least-once", "exactly-once"} {
		t.Run(guarantee, func(t *testing.T) {
			p := summing(t, guarantee)
			p.Write("input.txt", "1\n2\n")
			run := p.Start("run", "--data-dir", "data")
			waitForNotes(run, p, "seen", 2)
			wantEqual(t, "the first total", printed(t, run.Interrupt().WantStatus(0).Stdout), []int{3})

			p.RunProgram("sh", "-c", "echo 40 >> input.txt").WantStatus(0)
			refused := p.Run("run", "--data-dir", "data").WantStatus(1).WantStderr("bolt work", "state: true", "--split-totals")
			wantEqual(t, "the results of a refused run", printed(t, refused.Stdout), nil)

			run = p.Start("run", "--data-dir", "data", "--split-totals")
			waitForNotes(run, p, "seen", 3)
			wantEqual(t, "the total of the rest", printed(t, run.Interrupt().WantStatus(0).Stdout), []int{40})
		})
	}
}

// A bolt that a rollback restarts after its drain was committed is in just this position.
func TestAPauseDoesNotFinishABoltThatHasHadNoInput(t *testing.T) {
	p := summing(t, "exactly-once")
	p.Write("topology.yaml", strings.Replace(p.Read("topology.yaml"), "bolts:", "  sign: {pipe: echo yes > started}\nbolts:", 1))
	run := p.Start("run", "--data-dir", "data")
	waitForNotes(run, p, "started", 1)
	wantEqual(t, "results", printed(t, run.Interrupt().WantStatus(0).Stdout), nil)
}
