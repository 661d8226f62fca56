package windows

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"rainband/tests/testkit"
)

func TestEveryKindOfWindow(t *testing.T) {
	for window, want := range map[string][]string{
		"{length: 10s, time: at, lag: 5s}": {"a 0..10 [1 5 3]", "a 10..20 [4]", "a 30..40 [7]", "b 0..10 [2]", "b 10..20 [6]"},
		"{length: 20s, slide: 10s, time: at, lag: 5s}": {
			"a -10..10 [1 5 3]", "a 0..20 [1 5 3 4]", "a 10..30 [4]", "a 20..40 [7]", "a 30..50 [7]", "b -10..10 [2]", "b 0..20 [2 6]", "b 10..30 [6]",
		},
		"{gap: 8s, time: at, lag: 5s}":  {"a 0..18 [1 5 3 4]", "a 31..39 [7]", "b 1..9 [2]", "b 12..20 [6]"},
		"{count: 2}":                    {"a[1 3]", "a[4 5]", "a[7]", "b[2 6]"},
		"{count: 3, slide: 2}":          {"a[1 3]", "a[3 4 5]", "a[5 7]", "b[2 6]"},
		"{count: 2, time: at, lag: 5s}": {"a[1 5]", "a[3 4]", "a[7]", "b[2 6]"},
	} {
		t.Run(window, func(t *testing.T) {
			p := setup{window: window, tasks: 2}.project(t, events("a@0 b@1 a@9 a@10 a@6 b@12 a@31"))
			p.MustRun("run")
			wantWindows(t, p, want...)
		})
	}
}

func TestAWindowWithoutAKey(t *testing.T) {
	p := setup{window: "{count: 2}", tasks: 2, grouping: "grouping: global"}.project(t, events("a@0 b@1 c@2"))
	p.MustRun("run")
	wantWindows(t, p, "[1 2]", "[3]")
}

func TestLateTuplesGoToTheLateStream(t *testing.T) {
	p := setup{window: "{length: 10s, time: at, late: late}"}.project(t, events("a@1 a@10 a@9 a@11"))
	p.MustRun("run")
	wantWindows(t, p, "a 0..10 [1]", "a 10..20 [2 4]")
	wantLines(t, testkit.Lines(p.Read("late.jsonl")), fmt.Sprintf(`{"key":"a","at":"%d","id":3}`, base+9000))
}

func TestLateAndTimelessTuplesAreDeadLettered(t *testing.T) {
	p := setup{window: "{length: 10s, time: at}"}.project(t, events("a@1 a@10 a@9")+"a 12 4\na noon 5\na 2023-11-14T23:14:11+01:00 6\n")
	p.Run("run", "--dead-letters", "dead.jsonl").WantStatus(3).WantStderr("3 records dead-lettered")
	wantWindows(t, p, "a 0..10 [1]", "a 10..20 [2 6]")
	for _, cause := range []string{"it is late", "`unit`", "RFC 3339"} {
		if !strings.Contains(p.Read("dead.jsonl"), cause) {
			t.Errorf("no dead letter says %s:\n%s", cause, p.Read("dead.jsonl"))
		}
	}
}

func TestDaysOfLocalTimes(t *testing.T) {
	const input = "a 2023-11-14 1\na 2023-11-14T23:59:59 2\na 2023-11-15T00:00 3\n"
	p := setup{window: "{length: 1d, time: at, zone: UTC}"}.project(t, input)
	p.MustRun("run", "--data-dir", "data")
	wantWindows(t, p, "a -80040..6360 [1 2]", "a 6360..92760 [3]")

	p.Write("input.txt", input+"a 2023-11-15T09:00 4\na 2023-11-14T09:00 5\n")
	p.Run("run", "--data-dir", "data").WantStatus(3).WantStderr("because the input had ended", "raise the window's `lag`")
}

func TestParallelSendersMakeNothingLate(t *testing.T) {
	lines, want := longInput(50_000)
	p := setup{window: "{length: 2s, slide: 1s, time: at}", parsers: 3, tasks: 2}.project(t, strings.Join(lines, ""))
	p.MustRun("run")
	wantWindows(t, p, want...)
}

func TestTwoParallelStepsMakeNothingLate(t *testing.T) {
	lines, want := longInput(50_000)
	p := setup{window: "{length: 2s, slide: 1s, time: at}", parsers: 2}.project(t, strings.Join(lines, ""))
	p.Write("topology.yaml", strings.Replace(p.Read("topology.yaml"), "[lines]", "[copy]", 1)+"  copy: {pipe: cat, parallelism: 3, inputs: [lines]}\n")
	p.MustRun("run")
	wantWindows(t, p, want...)
}

func TestSpoutTasksThatAreMixedBeforeTheWindow(t *testing.T) {
	p := setup{window: "{length: 2s, time: at}"}.project(t, "")
	original := p.Read("topology.yaml")
	p.Write("topology.yaml", strings.Replace(original, "input.txt}", "input.txt}, parallelism: 2", 1))
	p.Run("validate").WantStatus(2).WantStderr("spout lines", "give the spout one task")
	p.Write("topology.yaml", strings.Replace(original, "use: file, with: {path: input.txt}", "run: python3 feed.py, outputs: [line], tasks: 2", 1))
	p.MustRun("validate").WantStderr("bolt parse mixes the tuples of 2 spout tasks")
}

func TestAWindowMayOutlastTheTupleTimeout(t *testing.T) {
	p := setup{window: "{gap: 4s}", live: true, extras: "timeout: 2s"}.project(t, events("a@0 a@0 a@0"))
	run := p.Start("run")
	run.WaitFor("the window", func() bool { return len(fired(t, p)) > 0 })
	stderr := run.Interrupt().WantStatus(0).Stderr
	if got := fired(t, p); len(got) != 1 || !slices.Equal(got[0].IDs, []int{1, 2, 3}) || strings.Contains(stderr, "replayed") {
		t.Errorf("got %v\n%s", got, stderr)
	}
}

func TestWindowsPastTheSizeLimitStopTheTopology(t *testing.T) {
	lines, _ := longInput(5000)
	p := setup{window: "{length: 1h, time: at}"}.project(t, strings.Join(lines, ""))
	p.Run("run", "--data-dir", "data", "-c", "rainband.state.max.bytes=50000").WantStatus(1).WantStderr("collect", "rainband.state.max.bytes")
	p.MustRun("run", "--data-dir", "data")
	total := 0
	for _, w := range fired(t, p) {
		total += len(w.IDs)
	}
	if total != len(lines) {
		t.Errorf("with a higher limit, the windows hold %d tuples of %d", total, len(lines))
	}
}

func TestABatchWithNothingButRefusals(t *testing.T) {
	p := setup{window: "{length: 10s, time: at}"}.project(t, "a 12 1\n")
	p.Run("run").WantStatus(3).WantStderr("`unit`", "1 record dead-lettered")
	wantWindows(t, p)
}
