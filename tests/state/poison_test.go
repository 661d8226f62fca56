package state

import (
	"slices"
	"strings"
	"testing"

	"rainband/tests/testkit"
)

type letter struct {
	FailedIn string `json:"failed_in"`
	Tuple    []string
	Attempts int
	Cause    string
}

func TestAPoisonRecordIsDeadLetteredOnceAndLeavesEveryCountExact(t *testing.T) {
	t.Parallel()
	for poison, want := range map[string]letter{
		"count-raises":  {"count", []string{"count-raises"}, 3, "count cannot take this word"},
		"count-rejects": {"count", []string{"count-rejects"}, 1, "count does not want this word"},
		"count-exits":   {"count", []string{"count-exits"}, 3, "exit status 7"},
		"split-raises":  {"split", []string{"before split-raises after"}, 3, "split cannot take this line"},
		"split-exits":   {"split", []string{"before split-exits after"}, 3, "exit status 7"},
	} {
		t.Run(poison, func(t *testing.T) {
			t.Parallel()
			p := countProject(t, text(1, 1500)+"before "+poison+" after\n"+text(2, 1500))
			p.Run("run", "--dead-letters", "dead.jsonl").WantStatus(3).WantStderr("1 record dead-lettered")

			counts := countWords(text(1, 1500) + text(2, 1500))
			if want.FailedIn == "count" {
				counts["before"], counts["after"] = 1, 1
			}
			wantExact(t, p, counts)
			letters := testkit.Records[letter](t, p.Read("dead.jsonl"))
			if len(letters) != 1 || letters[0].FailedIn != want.FailedIn || letters[0].Attempts != want.Attempts ||
				!slices.Equal(letters[0].Tuple, want.Tuple) || !strings.Contains(letters[0].Cause, want.Cause) {
				t.Errorf("the dead letters are %+v, want only %+v", letters, want)
			}
		})
	}
}

func TestScatteredPoisonIsNoOutage(t *testing.T) {
	t.Parallel()
	var input, clean strings.Builder
	for seed := range uint64(100) {
		clean.WriteString(text(seed, 20))
		input.WriteString(text(seed, 20) + "count-raises\n")
	}
	p := countProject(t, input.String())
	p.Run("run").WantStatus(3).WantStderr("100 records dead-lettered")
	wantExact(t, p, countWords(clean.String()))
}

func TestAnOutageUnderExactlyOnceDeadLettersNothing(t *testing.T) {
	t.Parallel()
	p := countProject(t, text(1, 2000))
	p.Write("down", "")
	edit(t, p, "count.py", `if word == "count-raises":`, `if os.path.getsize("down") == 0:`)
	run := p.Start("run", "-c", "rainband.outage.give.up.secs=600")
	run.WaitForOutput("input is paused")
	p.Write("down", "no longer")
	run.Wait().WantStatus(0)
	wantExact(t, p, countWords(text(1, 2000)))
}

func TestAKeyOfAnotherTaskIsAnError(t *testing.T) {
	t.Parallel()
	p := countProject(t, text(1, 200))
	edit(t, p, "count.py", "self.emit([word, count])\n", `self.state["total"] = 1`+"\n")
	p.Run("run", "-c", "rainband.outage.give.up.secs=1").WantStatus(1).WantStderr(`the state key "total" belongs to task`)
}

func TestStatePastItsLimitStopsTheTopologyAndKeepsWhatWasCommitted(t *testing.T) {
	t.Parallel()
	p := countProject(t, text(1, 2000))
	p.Run("run", "--data-dir", "data", "-c", "rainband.state.max.bytes=5000").WantStatus(1).WantStderr("rainband.state.max.bytes")
	p.MustRun("run", "--data-dir", "data")
	wantExact(t, p, countWords(text(1, 2000)))
}
