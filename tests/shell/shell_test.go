// Package shell_test runs the built-ins, pipes, Bash components and dependencies through the binary.
package shell_test

import (
	"encoding/json"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"rainband/tests/testkit"
)

const fileSpout = "{use: file, with: {path: in.txt}}"

// project makes a topology of the spout `in`, the bolt `work` unless it is empty, and a printer.
// The bolt is given as the lines of its YAML mapping.
func project(t *testing.T, spout string, bolt []string, files map[string]string) *testkit.Project {
	t.Helper()
	yaml, last := "name: test\nspouts:\n  in: "+spout+"\nbolts:\n", "in"
	if len(bolt) > 0 {
		yaml, last = yaml+"  work:\n    inputs: [in]\n    "+strings.Join(bolt, "\n    ")+"\n", "work"
	}
	all := map[string]string{"topology.yaml": yaml + "  print: {use: stdout, inputs: [" + last + "]}\n"}
	maps.Copy(all, files)
	return testkit.NewProject(t, all)
}

type record struct{ Line string }

// linesOf returns the field `line` of each printed tuple.
func linesOf(t *testing.T, printed string) (lines []string) {
	t.Helper()
	for _, each := range testkit.Records[record](t, printed) {
		lines = append(lines, each.Line)
	}
	return lines
}

func wantSame(t *testing.T, got []string, want ...string) {
	t.Helper()
	got, want = slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))
	if !slices.Equal(got, want) {
		t.Errorf("got %d: %.200q\nwant %d: %.200q", len(got), got[:min(len(got), 30)], len(want), want[:min(len(want), 30)])
	}
}

// runWithDeadLetters returns what a run printed, and its dead letters.
func runWithDeadLetters(t *testing.T, p *testkit.Project, count int, args ...string) (stdout, letters string) {
	t.Helper()
	result := p.Run(append([]string{"run", ".", "--dead-letters", "dead.jsonl"}, args...)...).WantStatus(3)
	if letters = p.Read("dead.jsonl"); len(testkit.Lines(letters)) != count {
		t.Errorf("want %d dead letters, got:\n%s", count, letters)
	}
	return result.Stdout, letters
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%.3000s", part, text)
		}
	}
}

func quoted(t *testing.T, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestTheLogsExample(t *testing.T) {
	t.Parallel()
	p := testkit.CopyProject(t, testkit.Path("examples", "logs"))
	want := []string{
		`{"path":"/checkout","status":502}`, `{"path":"/checkout","status":500}`, `{"requests":13,"bytes":39500}`,
		`{"path":"/","hits":4}`, `{"path":"/docs","hits":3}`, `{"path":"/search","hits":2}`,
	}
	wantSame(t, testkit.Lines(p.MustRun("run", ".").Stdout), want...)

	p.Stdin = strings.NewReader("garbage\r\n\r\n" + strings.ReplaceAll(p.Read("access.log"), "\n", "\r\n"))
	stdout, letters := runWithDeadLetters(t, p, 1, "--var", "input=-")
	wantSame(t, testkit.Lines(stdout), want...)
	wantText(t, letters, "not an access log line: garbage")
}

func TestTheExamplesInTheManual(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile(testkit.Path("docs", "shell.md"))
	if err != nil {
		t.Fatal(err)
	}
	blocks := regexp.MustCompile("(?s)```\\w+\n(.*?)```").FindAllStringSubmatch(string(page), -1)
	if len(blocks) != 3 {
		t.Fatalf("the page has %d examples, and this test runs 3", len(blocks))
	}
	pipes := testkit.NewProject(t, map[string]string{"topology.yaml": blocks[0][1]})
	wantSame(t, testkit.Lines(pipes.MustRun("run", ".").Stdout), `{"word":"BAND","count":1}`, `{"word":"RAIN","count":2}`)
	scripts := project(t, "{run: bash words.sh, outputs: [word]}", []string{"run: bash lengths.sh", "outputs: [word, length]"},
		map[string]string{"lengths.sh": blocks[1][1], "words.sh": blocks[2][1]})
	wantSame(t, testkit.Lines(scripts.MustRun("run", ".").Stdout), `{"word":"rain","length":4}`, `{"word":"band","length":4}`)
}
