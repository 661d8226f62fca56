// Package windows tests windows, and the examples of state, under `rainband run`.
package windows

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"rainband/tests/testkit"
)

// base is the start of a minute, in epoch milliseconds.
const base = 1_700_000_040_000

// setup varies the test topology: lines of `KEY TIME ID`, parsed, windowed and written to out.jsonl.
type setup struct {
	window string
	// live keeps the input open until the line `end`.
	live             bool
	parsers, tasks   int
	grouping, extras string
}

func (s setup) write(p *testkit.Project) {
	spout, late := "{use: file, with: {path: input.txt}}", ""
	if s.live {
		spout = "{run: python3 feed.py, outputs: [line]}"
	}
	if strings.Contains(s.window, "late:") {
		late = "  late: {use: file, with: {path: late.jsonl}, inputs: [{from: collect, stream: late}]}\n"
	}
	p.Write("topology.yaml", fmt.Sprintf(`name: events
config: {topology.state.checkpoint.interval.ms: 50}
spouts: {lines: %s}
bolts:
  parse: {run: python3 parse.py, parallelism: %d, inputs: [lines], outputs: [key, at, id]}
  collect:
    run: python3 collect.py
    window: %s
    parallelism: %d
    inputs: [{from: parse, %s}]
    outputs: [key, start, end, ids]
    %s
  out: {use: file, with: {path: out.jsonl}, inputs: [collect]}
%s`, spout, max(s.parsers, 1), s.window, max(s.tasks, 1), cmp.Or(s.grouping, "fields: [key]"), s.extras, late))
}

func (s setup) project(t *testing.T, input string) *testkit.Project {
	t.Parallel()
	p := testkit.CopyProject(t, testkit.Path("tests", "windows", "testdata", "events"))
	s.write(p)
	p.Write("input.txt", input)
	return p
}

// events turns words like a@3 into lines for the key a at second 3, with ids from 1.
func events(words string) string {
	var lines strings.Builder
	for i, word := range strings.Fields(words) {
		var second int
		_, _ = fmt.Sscan(word[2:], &second)
		fmt.Fprintf(&lines, "%s %d %d\n", word[:1], base+second*1000, i+1)
	}
	return lines.String()
}

type window struct {
	Key        string
	Start, End int64
	IDs        []int
}

// String gives the bounds in seconds from base.
func (w window) String() string {
	if w.End == 0 {
		return fmt.Sprintf("%s%v", w.Key, w.IDs)
	}
	return fmt.Sprintf("%s %d..%d %v", w.Key, (w.Start-base)/1000, (w.End-base)/1000, w.IDs)
}

func fired(t *testing.T, p *testkit.Project) []window {
	t.Helper()
	return testkit.Records[window](t, p.Read("out.jsonl"))
}

func wantWindows(t *testing.T, p *testkit.Project, want ...string) {
	t.Helper()
	var got []string
	for _, w := range fired(t, p) {
		got = append(got, w.String())
	}
	wantLines(t, got, want...)
}

func wantLines(t *testing.T, got []string, want ...string) {
	t.Helper()
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		t.Errorf("got %d: %.2000s\nwant %d: %.2000s", len(got), strings.Join(got, "; "), len(want), strings.Join(want, "; "))
	}
}

// longInput has a tuple every 10 ms for seven keys, and gives the windows of 2 s, one a second, that it makes.
func longInput(count int) (lines, windows []string) {
	type span struct{ key, start int }
	ids := map[span][]int{}
	for id := 1; id <= count; id++ {
		key, second := id*id%13, id/100
		lines = append(lines, fmt.Sprintf("k%d %d %d\n", key, base+id*10, id))
		for _, s := range []span{{key, second - 1}, {key, second}} {
			ids[s] = append(ids[s], id)
		}
	}
	for s, list := range ids {
		windows = append(windows, fmt.Sprintf("k%d %d..%d %v", s.key, s.start, s.start+2, list))
	}
	return lines, windows
}

func awaitCommit(p *testkit.Project, run *testkit.Process, lines int) {
	run.WaitFor("the input to be committed", func() bool { return p.Read("committed") == fmt.Sprint(lines) })
}
