package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rainband/tests/testkit"
)

// slowRuns bounds the repeats of a contestant that takes seconds.
const slowRuns = 3

func benchExactlyOnce(b *bench) {
	withState := func(guarantee string) func(*trial, *testkit.Project) {
		return func(t *trial, p *testkit.Project) {
			t.add(p, "count.py", testkit.Path("bench", "components", "state", "count.py"))
			t.editTopology(p, "python3 count.py", "python3 count.py\n    state: true")
			t.editTopology(p, "name: wordcount", "name: wordcount\nguarantee: "+guarantee)
		}
	}
	// Each run gets a data folder of its own, or it would resume the warm-up.
	durable := func(t *trial, in *input) []string {
		return append(rainbandRun("topology.yaml")(t, in), "--data-dir", t.TempDir())
	}
	longer := *b
	longer.words, longer.runs = 2*b.words, min(b.runs, slowRuns)
	figures := b.contest(wordsPerSecond,
		longer.wholeCount("Exactly-once, with state", durable, withState("exactly-once")),
		longer.wholeCount("At-least-once, with state", durable, withState("at-least-once")),
		longer.wholeCount("At-least-once, counts in memory", rainbandRun("topology.yaml"), nil),
	)
	b.report.atLeast("Exactly-once against at-least-once with state", figures[0].over(figures[1]), 0.8)
	b.report.atLeast("Exactly-once against at-least-once in memory", figures[0].over(figures[2]), 0.8)
}

func benchState(b *bench) {
	const few, repeats = 1000, 5
	keys := b.words / 2
	whole := unit{}.number(float64(keys))
	var many, recovery []float64 // measured along with the first contestant, which fills the store
	large := contestant{"Changing and committing 1,000 keys of " + whole, 1, func(t *trial) []float64 {
		p := t.project("state")
		rounds := slices.Concat([]int{keys}, slices.Repeat([]int{few}, repeats), slices.Repeat([]int{keys / 10}, repeats))
		run, took := commitRounds(t, p, rounds)
		run.Kill()
		result := finishRounds(t, p, rounds, keys+repeats*(few+keys/10))
		many, recovery = took[1+repeats:], []float64{millis(result.Elapsed)}
		return took[1 : 1+repeats]
	}}
	measured := func(name string, samples *[]float64) contestant {
		return contestant{name, 1, func(t *trial) []float64 {
			if *samples == nil {
				t.Fatal("the store was not filled")
			}
			return *samples
		}}
	}
	small := contestant{"Changing and committing 1,000 keys of 1,000", 1, func(t *trial) []float64 {
		p, rounds := t.project("state"), slices.Repeat([]int{few}, 1+repeats)
		run, took := commitRounds(t, p, rounds)
		run.Kill()
		finishRounds(t, p, rounds, len(rounds)*few)
		return took[1:]
	}}
	figures := b.contest(milliseconds, large, small,
		measured("Changing and committing a tenth of "+whole+" keys", &many),
		measured("Recovering "+whole+" keys after kill -9, and adding them up", &recovery))
	b.report.atMost("A small checkpoint of large state against one of small state", figures[0].over(figures[1]), 2)
	b.report.atMost("Recovery of "+whole+" keys", figures[3], 5000)

	figures = b.contest(megabytes, b.storedWindows(20), b.storedWindows(1))
	b.report.atMost("Stored size of sliding windows against tumbling ones", figures[0].over(figures[1]), 1.1)
}

// storedWindows measures the data folder while every tuple is in overlap open windows.
func (b *bench) storedWindows(overlap int) contestant {
	return contestant{fmt.Sprintf("The store, with each tuple in %d open windows", overlap), 1, func(t *trial) []float64 {
		p, rounds := t.project("state"), []int{b.words / 20}
		t.editTopology(p, "keys.py", "sizes.py")
		t.editTopology(p, "state: true", fmt.Sprintf("window: {length: %ds, slide: 1s, time: at, lag: 24h}", overlap))
		t.editTopology(p, "fields: [key]", "grouping: global")
		run, _ := commitRounds(t, p, rounds)
		run.Interrupt().WantStatus(0)
		files, err := filepath.Glob(p.Path("data", "*"))
		t.check(err)
		var size int64
		for _, file := range files {
			info, err := os.Stat(file)
			t.check(err)
			size += info.Size()
		}
		finishRounds(t, p, rounds, overlap*rounds[0])
		return []float64{float64(size) / 1e6}
	}}
}

func roundsArgs(rounds []int) []string {
	return []string{"run", "--data-dir", "data", "--var", "rounds=" + strings.Trim(fmt.Sprint(rounds), "[]")}
}

// commitRounds leaves components/state running once every round is committed, and returns the milliseconds of each.
func commitRounds(t *trial, p *testkit.Project, rounds []int) (run *testkit.Process, took []float64) {
	run = p.Start(roundsArgs(rounds)...)
	run.WaitFor("every round to be committed", func() bool {
		took = testkit.Records[float64](t, p.Read("rounds.jsonl"))
		return len(took) == len(rounds)
	})
	return run, took
}

// finishRounds resumes, ends the input, and checks the sum of what the bolt then emits.
func finishRounds(t *trial, p *testkit.Project, rounds []int, want int) testkit.Result {
	result := p.MustRun(append(roundsArgs(rounds), "--var", "end=yes")...)
	if got := printedTotal(t, result.Stdout); got != want {
		t.Fatalf("wrong output: the total is %d, not %d", got, want)
	}
	return result
}
