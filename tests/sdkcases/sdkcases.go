// Package sdkcases runs the same topologies on the Python SDK and on the Ruby SDK, under the real binary.
package sdkcases

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"rainband/tests/testkit"
)

// Language describes one SDK. The test's testdata folder holds components.EXT and storm_components.EXT,
// programs whose argument names the component to be.
type Language struct {
	Interpreter, Extension string
	// Page is its manual, and PageTest the command that runs the two tests there, which prints PagePassed.
	Page       string
	PageTest   []string
	PagePassed string
}

// Run runs every case.
func (l Language) Run(t *testing.T) {
	t.Helper()
	for name, run := range map[string]func(*testing.T){
		"stdio is kept from user code":        l.stdio,
		"values come out as they went in":     l.values,
		"a bad value fails only its input":    l.badValues,
		"a spout's bad value is one record's": l.badSpoutValue,
		"threads anchor to their own input":   func(t *testing.T) { l.Concurrent(t, "overlap") },
		"tuples are held until a tick":        l.manual,
		"direct emits and task ids":           l.direct,
		"a failed start shows its cause":      l.failedStart,
		"the shim does as Storm's library":    l.shim,
		"the manual's examples":               l.manualPage,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run(t)
		})
	}
}

// project writes a topology in which RUN and STORM stand for the two programs.
func (l Language) project(t *testing.T, topology string) *testkit.Project {
	t.Helper()
	project := testkit.CopyProject(t, "testdata")
	program := func(name string) string { return l.Interpreter + " " + name + "." + l.Extension }
	programs := strings.NewReplacer("RUN", program("components"), "STORM", program("storm_components"))
	project.Write("topology.yaml", "name: sample\n"+programs.Replace(topology))
	project.Setenv("LC_ALL", "C")
	project.Setenv("PYTHONUNBUFFERED", "")
	return project
}

// through runs the lines of input through one bolt, and then through one that emits what it gets.
func (l Language) through(t *testing.T, bolt string, input ...string) *testkit.Project {
	t.Helper()
	project := l.project(t, `
config: {rainband.retry.backoff.secs: 0.001}
spouts:
  lines: {use: file, with: {path: input.txt}}
bolts:
  tested: {run: RUN `+bolt+`, inputs: [lines], outputs: [value]}
  forward: {run: RUN forward, inputs: [tested], outputs: [value]}
  print: {use: stdout, inputs: [forward]}
`)
	project.Write("input.txt", strings.Join(input, "\n")+"\n")
	return project
}

// wantValues checks the JSON text of the field "value" in each line of output, in any order.
func wantValues(t *testing.T, output string, want ...string) {
	t.Helper()
	var got []string
	for _, record := range testkit.Records[struct{ Value json.RawMessage }](t, output) {
		got = append(got, string(record.Value))
	}
	slices.Sort(got)
	if want = slices.Sorted(slices.Values(want)); !slices.Equal(got, want) {
		t.Errorf("got the values %v, want %v", got, want)
	}
}

func numbers(count int) (texts []string) {
	for number := range count {
		texts = append(texts, fmt.Sprint(number))
	}
	return texts
}

func (l Language) stdio(t *testing.T) {
	result := l.through(t, "noisy", "a", "b").MustRun("run")
	wantValues(t, result.Stdout, `"a, and stdin held 0 bytes"`, `"b, and stdin held 0 bytes"`)
	result.WantStderr("printed on loading", "printed 雨", "written to descriptor 1", "from a subprocess")
}

func (l Language) values(t *testing.T) {
	values := []string{
		"\"紅樓夢 🌧 \u2028\"", `"\nend\n\u0000\"\\"`, "9007199254740993", strings.Repeat("7", 5000), "1.0", "-0.5", "null",
		`{"a":[true,{}]}`, `"` + strings.Repeat("x", 10<<20) + `"`,
	}
	result := l.through(t, "parse", values...).MustRun("run")
	wantValues(t, result.Stdout, values...)
}

func (l Language) badValues(t *testing.T) {
	result := l.through(t, "spoil", "a", "nan", "b", "surrogate", "object", "bare", "c").Run("run").WantStatus(3)
	wantValues(t, result.Stdout, `"a"`, `"b"`, `"c"`)
	result.WantStderr("NaN", "not valid UTF-8", "write emit([value])")
}

func (l Language) badSpoutValue(t *testing.T) {
	result := l.project(t, `
spouts:
  numbers: {run: RUN spoilt-numbers, outputs: [value]}
bolts:
  print: {use: stdout, inputs: [numbers]}
`).Run("run").WantStatus(3).WantStderr("NaN")
	wantValues(t, result.Stdout, "0", "2")
}

// Concurrent runs a bolt that overlaps its calls. A later bolt fails every seventh number once, and the
// spout, whose ids are objects, must hear of those alone.
func (l Language) Concurrent(t *testing.T, bolt string) {
	t.Helper()
	result := l.project(t, `
config: {supervisor.worker.shutdown.sleep.secs: 60} # the spout reports as it closes
spouts:
  numbers: {run: RUN numbers, outputs: [value]}
bolts:
  tested: {run: RUN `+bolt+`, concurrency: 4, batch: {max: 1}, inputs: [numbers], outputs: [value]}
  picky: {run: RUN picky, batch: {max: 1}, inputs: [tested], outputs: [value]}
  print: {use: stdout, inputs: [picky]}
`).MustRun("run")
	wantValues(t, result.Stdout, numbers(30)...)
	result.WantStderr("acked 30, failed [0, 7, 14, 21, 28]")
}

func (l Language) manual(t *testing.T) {
	result := l.through(t, "gather", numbers(100)...).MustRun("run")
	wantValues(t, result.Stdout, numbers(100)...)
}

func (l Language) direct(t *testing.T) {
	result := l.project(t, `
spouts:
  numbers: {run: RUN numbers, outputs: [value]}
bolts:
  deal: {run: RUN deal, inputs: [numbers], outputs: {dealt: [value, task]}}
  receiver: {run: RUN receive, parallelism: 3, inputs: [{from: deal, stream: dealt, grouping: direct}], outputs: [value]}
  print: {use: stdout, inputs: [receiver]}
`).MustRun("run")
	wantValues(t, result.Stdout, numbers(30)...)
}

func (l Language) failedStart(t *testing.T) {
	l.through(t, "refuse", "a").Run("run").WantStatus(1).WantStderr("tested", "no database", "components."+l.Extension)
	l.through(t, "numbers", "a").Run("run").WantStatus(1).WantStderr("is a spout, but the topology lists it under bolts")
}

func (l Language) shim(t *testing.T) {
	project := l.project(t, `
spouts:
  sentences: {run: STORM sentences, outputs: [sentence]}
bolts:
  split: {run: STORM split, inputs: [sentences], outputs: {default: [word], routes: [word, tasks]}}
  check:
    run: STORM check
    parallelism: 3
    config: {topology.tick.tuple.freq.secs: 0.05}
    inputs: [{from: split, fields: [word]}, {from: split, stream: routes, fields: [word]}]
    outputs: [value]
  print: {use: stdout, inputs: [check]}
`)
	library := "storm." + l.Extension
	storms, err := os.ReadFile(testkit.StormLibraries(t) + "/" + library)
	if err != nil {
		t.Fatal(err)
	}
	run := func() {
		running := project.Start("run")
		running.WaitForOutput("all acked, after 1 failure")
		wantValues(t, running.Interrupt().WantStatus(0).Stdout, `"rain"`, `"on"`, `"the"`, `"roof"`, `"flaky"`)
	}
	project.Write(library, string(storms))
	run()
	project.MustRun("shims", ".")
	if project.Read(library) == string(storms) {
		t.Fatal("the library was not replaced")
	}
	run()
}

var example = regexp.MustCompile("(?s)\n`(\\w+\\.\\w+)`[^\n]*:\n\n```\\w+\n(.*?)```")

func (l Language) manualPage(t *testing.T) {
	page, err := os.ReadFile(testkit.Path("docs", l.Page))
	if err != nil {
		t.Fatal(err)
	}
	project := l.project(t, fmt.Sprintf(`
spouts:
  words: {run: %[1]s words.%[2]s, outputs: [word]}
bolts:
  lengths: {run: %[1]s lengths.%[2]s, inputs: [words], outputs: [value, length]}
  print: {use: stdout, inputs: [lengths]}
`, l.Interpreter, l.Extension))
	for _, match := range example.FindAllStringSubmatch(string(page), -1) {
		project.Write(match[1], match[2])
	}
	wantValues(t, project.MustRun("run").Stdout, `"rain"`, `"band"`)
	result := project.MustRun(append([]string{"exec", "--"}, l.PageTest...)...)
	if !strings.Contains(result.Stdout+result.Stderr, l.PagePassed) {
		t.Errorf("the page's tests did not print %q", l.PagePassed)
	}
}
