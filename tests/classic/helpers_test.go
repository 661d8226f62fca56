// Package classic_test runs components written for Apache Storm, on the published storm.py, storm.rb, storm.js and pystorm.
//
// Each library has the same two components in testdata. The spout emits the steps of script.json. The bolt takes tuples
// of an action and a value, and does what the action says. Both write what happens to them to journal.jsonl.
package classic_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"rainband/tests/testkit"
)

const exitDeadLettered = 3

type library struct{ name, spout, bolt string }

var (
	stormPy = library{"storm.py", "python3 storm_spout.py", "python3 storm_bolt.py"}
	stormRb = library{"storm.rb", "ruby spout.rb", "ruby bolt.rb"}
	stormJS = library{"storm.js", "node spout.js", "node bolt.js"}
	pystorm = library{"pystorm", "python3 pystorm_spout.py", "python3 pystorm_bolt.py"}

	everyLibrary = []library{stormPy, stormRb, stormJS, pystorm}
)

func forEach(t *testing.T, libraries []library, test func(*testing.T, library)) {
	t.Parallel()
	for _, lib := range libraries {
		t.Run(lib.name, func(t *testing.T) {
			t.Parallel()
			test(t, lib)
		})
	}
}

func newProject(t *testing.T, topology string) *testkit.Project {
	p := testkit.CopyProject(t, "testdata")
	if err := os.CopyFS(p.Dir, os.DirFS(testkit.StormLibraries(t))); err != nil {
		t.Fatal(err)
	}
	p.PrependPath(testkit.PythonBin(t))
	p.Write("topology.yaml", topology)
	return p
}

// chain is a spout and two bolts, named source, first and second.
const chain = `name: classic
spouts:
  source: {run: SPOUT, outputs: [action, value]}
bolts:
  first: {run: BOLT, inputs: [source], outputs: [action, value]}
  second: {run: BOLT, inputs: [first]}
`

// story is a run of a scripted spout.
type story struct {
	t *testing.T
	*testkit.Project
	process *testkit.Process
	// status is the exit status to expect.
	status int
}

// newStory fills in a topology's SPOUT and BOLT. script is JSON.
func newStory(t *testing.T, lib library, topology, script string) *story {
	p := newProject(t, strings.NewReplacer("SPOUT", lib.spout, "BOLT", lib.bolt).Replace(topology))
	p.Write("script.json", script)
	return &story{t: t, Project: p}
}

// play runs until the spout has heard so many acks and fails, and then stops as Ctrl-C does.
func (s *story) play(results int, flags ...string) testkit.Result {
	s.t.Helper()
	s.process = s.Start(append([]string{"run", "."}, flags...)...)
	s.process.WaitFor(fmt.Sprintf("%d acks and fails", results), func() bool {
		return len(s.entries("source", "ack"))+len(s.entries("source", "fail")) >= results
	})
	return s.process.Interrupt().WantStatus(s.status)
}

type entry struct {
	Component, Event string
	Task             int
	Value            json.RawMessage
}

func (s *story) entries(component, event string) []entry {
	return slices.DeleteFunc(testkit.Records[entry](s.t, s.Read("journal.jsonl")), func(e entry) bool {
		return e.Component != component || e.Event != event
	})
}

// values returns the values of a component's events, as canonical JSON.
func (s *story) values(component, event string) []string {
	var values []string
	for _, e := range s.entries(component, event) {
		values = append(values, canonical(s.t, e.Value))
	}
	return values
}

// want checks a component's events against JSON values, in any order.
func (s *story) want(component, event string, values ...string) {
	s.t.Helper()
	var want []string
	for _, value := range values {
		want = append(want, canonical(s.t, []byte(value)))
	}
	wantSame(s.t, component+": "+event, s.values(component, event), want)
}

// tasks returns the ids of a bolt's tasks, lowest first.
func (s *story) tasks(component string) []int {
	var tasks []int
	for _, e := range s.entries(component, "handshake") {
		tasks = append(tasks, e.Task)
	}
	slices.Sort(tasks)
	return tasks
}

// canonical evens out spacing, escapes and the order of keys, but leaves numbers as they were written.
func canonical(t *testing.T, text []byte) string {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return encode(t, value)
}

func encode(t *testing.T, value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func wantSame(t *testing.T, what string, got, want []string) {
	t.Helper()
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		t.Errorf("%s: got %d, want %d\n got %.2000s\nwant %.2000s", what, len(got), len(want), fmt.Sprint(got), fmt.Sprint(want))
	}
}

func wantNone(t *testing.T, output string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if strings.Contains(output, text) {
			t.Errorf("the output holds %q", text)
		}
	}
}

// numbers returns "1" to n.
func numbers(n int) []string {
	all := make([]string, n)
	for i := range all {
		all[i] = strconv.Itoa(i + 1)
	}
	return all
}

// steps is a script of n tuples with the ids 1 to n. format makes a tuple from its id.
func steps(n int, format string) string {
	all := numbers(n)
	for i, id := range all {
		all[i] = fmt.Sprintf(`{"id": %s, "tuple": `+format+`}`, id, id)
	}
	return "[" + strings.Join(all, ",") + "]"
}

// throughBolt is a project that sends the lines "1" to n through one bolt to stdout. settings are more keys of the bolt.
func throughBolt(t *testing.T, n int, run, settings string) *testkit.Project {
	p := newProject(t, fmt.Sprintf(`name: classic
spouts:
  lines: {use: file, with: {path: lines.txt}}
bolts:
  step: {run: %s, inputs: [lines], outputs: [line], %s}
  print: {use: stdout, inputs: [step]}
`, run, settings))
	p.Write("lines.txt", strings.Join(numbers(n), "\n")+"\n")
	return p
}

func printedLines(t *testing.T, result testkit.Result) []string {
	var lines []string
	for _, record := range testkit.Records[struct{ Line string }](t, result.Stdout) {
		lines = append(lines, record.Line)
	}
	return lines
}
