// Package engine_test runs topologies through `rainband run`, with real children.
package engine_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"rainband/tests/proctree"
	"rainband/tests/testkit"
)

type files = map[string]string

// project marks the test as parallel, and returns testdata with a topology and more files.
func project(t *testing.T, topology string, more files) *testkit.Project {
	t.Helper()
	t.Parallel()
	p := testkit.CopyProject(t, "testdata")
	p.Setenv("TMPDIR", t.TempDir()) // a killed run cannot clean up
	p.Write("topology.yaml", "name: trial\n"+topology)
	for name, content := range more {
		p.Write(name, content)
	}
	return p
}

// counting is the spouts of a topology that has source.py alone, with these settings.
func counting(settings string) string {
	return "spouts:\n  source: {run: python3 source.py, outputs: [n], config: {" + settings + "}}\n"
}

// through is the bolts of a topology that passes the source through work.py, with these keys, and prints the result.
func through(keys string) string {
	return "bolts:\n  work: {run: python3 work.py, inputs: [source], outputs: [n], " + keys + "}\n  print: {use: stdout, inputs: [work]}\n"
}

// readingLines is the spouts of a topology that reads input.txt.
const readingLines = "spouts:\n  source: {use: file, with: {path: input.txt}}\n"

// roomy is the shortest timeout that a test may rely on not expiring. A loaded machine can stall a child for seconds.
const roomy = "4s"

const imports = "import json, os, signal, subprocess, sys, time\nimport kit\n"

// bolt is a program around the body of a class.
func bolt(body string) string {
	return imports + "from rainband import Bolt\nclass Work(Bolt):" + body + "\nWork().run()\n"
}

// spout is a program around the body of a class that extends source.py's.
func spout(body string) string {
	return imports + "from source import Source\nclass Own(Source):" + body + "\nOwn().run()\n"
}

// classic is a program around the body of a function of tup, in the classic gear.
func classic(body string) string {
	return imports + "from classic import *\ndef process(tup):" + body + "\nrun(process)\n"
}

// inBothGears runs a test on a bolt that runs some lines on each number n, and then passes it on.
func inBothGears(t *testing.T, lines string, test func(t *testing.T, work files)) {
	t.Helper()
	t.Parallel()
	t.Run("batched", func(t *testing.T) { test(t, passing(lines)) })
	t.Run("classic", func(t *testing.T) {
		test(t, files{"work.py": classic("\n    n = int(tup['tuple'][0])" + indent(lines, 4) + "\n    emit([n], tup)\n    ack(tup)")})
	})
}

// passing is a work.py that runs some lines on each number n, and then passes it on.
func passing(lines string) files {
	return files{"work.py": bolt("\n    def process(self, tup):\n        n = int(tup[0])" + indent(lines, 8) + "\n        self.emit([n])")}
}

func indent(lines string, width int) string {
	return strings.ReplaceAll("\n"+lines, "\n", "\n"+strings.Repeat(" ", width))
}

// upTo returns the numbers from 1 to last, but for some.
func upTo(last int, except ...int) []int {
	var all []int
	for n := 1; n <= last; n++ {
		if !slices.Contains(except, n) {
			all = append(all, n)
		}
	}
	return all
}

func asLines(numbers []int) string {
	var text strings.Builder
	for _, n := range numbers {
		fmt.Fprintln(&text, n)
	}
	return text.String()
}

// printed returns the field n of each result, sorted.
func printed(t *testing.T, stdout string) []int {
	t.Helper()
	var numbers []int
	for _, record := range testkit.Records[struct{ N int }](t, stdout) {
		numbers = append(numbers, record.N)
	}
	slices.Sort(numbers)
	return numbers
}

// noted returns the numbers in a file of notes, sorted.
func noted(t *testing.T, p *testkit.Project, name string) []int {
	t.Helper()
	return slices.Sorted(slices.Values(testkit.Records[int](t, p.Read(name))))
}

func wantEqual[T comparable](t *testing.T, what string, got, want []T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s: got %d, %.300s\nwant %d, %.300s", what, len(got), fmt.Sprint(got), len(want), fmt.Sprint(want))
	}
}

func wantCounts[K comparable](t *testing.T, what string, got, want map[K]int) {
	t.Helper()
	if !maps.Equal(got, want) {
		t.Errorf("%s: got %.300s\nwant %.300s", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

func wantTimes(t *testing.T, text, part string, times int) {
	t.Helper()
	if got := strings.Count(text, part); got != times {
		t.Errorf("%q appears %d times, want %d", part, got, times)
	}
}

// wantRestarts reads the last column of a component's row in the summary.
func wantRestarts(t *testing.T, result testkit.Result, component string, want int) {
	t.Helper()
	row := regexp.MustCompile(`(?m)^ *` + component + `(?: +[\d,]+){3} +(\d+)$`).FindStringSubmatch(result.Stderr)
	if row == nil || row[1] != strconv.Itoa(want) {
		t.Errorf("the summary of %s is %q, want %d restarts", component, row, want)
	}
}

type letter struct {
	Component string
	FailedIn  string `json:"failed_in"`
	Tuple     []json.RawMessage
	Raw       []byte
	Attempts  int
	Cause     string
}

// deadLetters reads the file that the exit message names.
func deadLetters(t *testing.T, p *testkit.Project, result testkit.Result) []letter {
	t.Helper()
	result.WantStatus(3)
	named := regexp.MustCompile(`dead-lettered; see (.+)`).FindStringSubmatch(result.Stderr)
	if named == nil {
		t.Fatal("the exit message names no file")
	}
	return testkit.Records[letter](t, p.RunProgram("cat", named[1]).WantStatus(0).Stdout)
}

// lettered returns the number that each letter holds, sorted.
func lettered(t *testing.T, letters []letter) []int {
	t.Helper()
	var numbers []int
	for _, l := range letters {
		n, err := strconv.Atoi(strings.Trim(string(l.Tuple[0]), `"`))
		if err != nil {
			t.Fatal(err)
		}
		numbers = append(numbers, n)
	}
	slices.Sort(numbers)
	return numbers
}

// waitForNotes waits until a file has at least count lines.
func waitForNotes(run *testkit.Process, p *testkit.Project, name string, count int) []string {
	run.WaitFor(fmt.Sprintf("%d lines in %s", count, name), func() bool { return len(testkit.Lines(p.Read(name))) >= count })
	return testkit.Lines(p.Read(name))
}

// memoryLimit is what the worker, or any child, may take.
const memoryLimit = 150 << 20

func wantSmall(t *testing.T, run *testkit.Process) {
	t.Helper()
	members, err := proctree.New(run.PID()).Members()
	if err != nil || len(members) == 0 {
		t.Fatalf("found %d processes: %v", len(members), err)
	}
	for _, member := range members {
		if member.Resident > memoryLimit {
			t.Errorf("`%s` takes %d MB", member.Command, member.Resident>>20)
		}
	}
}

// metronome is a bolt that notes ten ticks a second in `ticks`, so that a test can count the worker's own time.
const metronome = `  metronome:
    run: python3 metronome.py
    inputs: [source]
    config: {topology.tick.tuple.freq.secs: 0.1}
`
