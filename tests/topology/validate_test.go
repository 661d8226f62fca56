// Package topology_test gives the real binary topologies in each form that it takes.
package topology_test

import (
	"encoding/json"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"rainband/tests/testkit"
)

// shown is what `validate --json` prints.
type shown struct {
	Name       string
	Config     map[string]json.RawMessage
	Components []struct {
		ID          string
		Parallelism int
	}
}

func show(t *testing.T, p *testkit.Project, args ...string) (top shown) {
	t.Helper()
	if err := json.Unmarshal([]byte(p.MustRun(append([]string{"validate", "--json"}, args...)...).Stdout), &top); err != nil {
		t.Fatal(err)
	}
	return top
}

func want(t *testing.T, got, wanted any) {
	t.Helper()
	if !reflect.DeepEqual(got, wanted) {
		t.Errorf("got %v, want %v", got, wanted)
	}
}

func sortedLines(text string) []string { return slices.Sorted(slices.Values(testkit.Lines(text))) }

// snippet returns the code block of a page under docs/ that holds text.
func snippet(t *testing.T, page, text string) string {
	t.Helper()
	data, err := os.ReadFile(testkit.Path("docs", page))
	if err != nil {
		t.Fatal(err)
	}
	for _, block := range regexp.MustCompile("(?s)```\\w*\n(.*?)```").FindAllStringSubmatch(string(data), -1) {
		if strings.Contains(block[1], text) {
			return block[1]
		}
	}
	t.Fatalf("%s has no code block with %q", page, text)
	return ""
}

func TestTheManualsMistakes(t *testing.T) {
	t.Parallel()
	p := testkit.NewProject(t, map[string]string{"topology.yaml": snippet(t, "topology.md", "paralelism: 2"), "split.py": ""})
	for _, command := range []string{"validate", "run"} {
		result := p.Run(command, ".").WantStatus(2)
		want(t, result.Stderr, snippet(t, "topology.md", "mistakes:"))
		want(t, result.Stdout, "")
	}
}

func TestTheManualsTopologyInEachForm(t *testing.T) {
	t.Parallel()
	testkit.Program(t, "go")
	for file, mark := range map[string]string{
		"topology.yaml": "name: shout", "shout.py": `TopologyBuilder("shout")`, "shout.go": `topology.New("shout")`,
	} {
		p := testkit.NewProject(t, map[string]string{"app/" + file: snippet(t, "topology.md", mark), "typed.txt": "one\ntwo\n"})
		shareGoCache(t, p)
		result := p.MustRun("run", "app/"+file, "--var", "input=typed.txt")
		want(t, sortedLines(result.Stdout), []string{`{"line":"ONE"}`, `{"line":"TWO"}`})
	}
}

// shareGoCache saves a private home folder from compiling the standard library.
func shareGoCache(t *testing.T, p *testkit.Project) {
	t.Helper()
	outside := testkit.NewProject(t, nil)
	outside.Env = os.Environ()
	p.Setenv("GOCACHE", strings.TrimSpace(outside.RunProgram("go", "env", "GOCACHE").WantStatus(0).Stdout))
}

func TestBuildersPrintWhatTheFileSays(t *testing.T) {
	t.Parallel()
	p := testkit.CopyProject(t, "testdata/builders")
	shareGoCache(t, p)
	written := p.MustRun("validate", "--json").WantStdout("9007199254740993", "no 😀").Stdout
	for _, program := range []string{"build.py", "build.go"} {
		want(t, p.MustRun("validate", "--json", program).Stdout, written)
	}
}

func TestProgramsThatPrintNoTopology(t *testing.T) {
	t.Parallel()
	p := testkit.NewProject(t, map[string]string{
		"twice.py":  "from rainband.topology import *\nb = TopologyBuilder()\nb.set_spout('a')\nb.set_bolt('a')\n",
		"silent.py": "",
		"endless":   "#!/bin/sh\nexec yes\n",
		"wrong.sh":  `echo '{"spouts": {"a": {"use": "fil"}}}'`,
	})
	for program, message := range map[string]string{
		"twice.py":  "already has a component 'a'",
		"silent.py": "silent.py printed no topology",
		"endless":   "the output of endless is larger than the limit of 1 MiB",
		"wrong.sh":  `the output of wrong.sh:1: there is no built-in spout "fil"; did you mean "file"?`,
	} {
		p.Run("validate", program).WantStatus(2).WantStderr(message)
	}
}

func TestPathsThatAreNoTopology(t *testing.T) {
	t.Parallel()
	p := testkit.NewProject(t, map[string]string{"other/flow.yaml": "", "book.txt": "Call me\n", "broken.jar": "text"})
	for args, message := range map[string]string{
		"absent":                     "there is no file or folder absent",
		".":                          "has no topology.yaml; start a project with `rainband init`",
		"other":                      "name the file instead: other/flow.yaml",
		"book.txt":                   "book.txt:1: a topology is a map with spouts and bolts",
		"broken.jar":                 "broken.jar cannot be read as a jar",
		"other book.txt":             "give one PATH",
		"book.txt --var x":           `--var "x" is not of the form name=value`,
		"book.txt --config gone":     "gone",
		"book.txt --resources other": "book.txt is not a Flux file or a jar",
	} {
		p.Run(append([]string{"validate"}, strings.Fields(args)...)...).WantStatus(2).WantStderr(message)
	}
}

func TestEveryLayerReachesTheComponentInOrder(t *testing.T) {
	t.Parallel()
	p := testkit.NewProject(t, map[string]string{
		"storm.yaml": "{A: machine, B: machine, C: machine, D: machine, E: machine, topology.max.spout.pending: 1, worker.childopts: x}",
		"topology.yaml": `
config: {B: topology, C: topology, D: topology, E: topology, Secret: "${env:THE_SECRET}", Big: 123456789012345678901}
spouts: {one: {pipe: echo x}}
bolts:
  show: {run: python3 show.py, inputs: [one], outputs: [conf], config: {E: component}}
  print: {use: stdout, inputs: [show]}
`,
		"show.py": `
from rainband import Bolt

class Show(Bolt):
    config = {"D": "code", "E": "code"}

    def initialize(self, conf, context):
        keys = ["topology.message.timeout.secs", "A", "topology.max.spout.pending", "B", "C", "D", "E", "Secret", "Big"]
        self.seen = " ".join(str(conf[key]) for key in keys)

    def process(self, tup):
        self.emit([self.seen])

Show().run()
`})
	p.Setenv("RAINBAND_TOPOLOGY_MAX_SPOUT_PENDING", "7")
	p.Setenv("THE_SECRET", "s3cret")
	flags := []string{".", "--config", "storm.yaml", "-c", "C=flag", "-c", "D=flag", "-c", "E=flag"}
	result := p.MustRun(append([]string{"run"}, flags...)...).
		WantStdout(`"30 machine 7 topology flag code component s3cret 123456789012345678901"`)
	want(t, strings.Count(result.Stderr, "no effect here: worker.childopts"), 1)
	if checked := p.MustRun(append([]string{"validate", "--json"}, flags...)...); strings.Contains(checked.Stdout+result.Stderr, "s3cret") {
		t.Error("the secret was shown")
	}
}

func TestABundleRunsWhereItIsAndLosesNoOutput(t *testing.T) {
	t.Parallel()
	p := testkit.NewProject(t, map[string]string{
		"app/book.txt": "one\n",
		"app/topology.yaml": `
spouts: {lines: {use: file, with: {path: book.txt}}}
bolts:
  copy: {pipe: "tee -a ${COPY:-/dev/null}", inputs: [lines]}
  save: {use: file, with: {path: out/saved.jsonl}, inputs: [copy]}
`})
	p.MustRun("bundle", "app", "-o", "app.rbundle")
	scratch := t.TempDir()
	p.Setenv("TMPDIR", scratch)
	p.MustRun("run", "app.rbundle")
	want(t, p.Read("out/saved.jsonl"), `{"line":"one"}`+"\n")
	left, err := os.ReadDir(scratch)
	want(t, []any{len(left), err}, []any{0, nil})

	p.Setenv("COPY", "copy.txt")
	kept := regexp.MustCompile(`The folder (\S+) is kept`).FindStringSubmatch(p.MustRun("run", "app.rbundle").Stderr)
	if kept == nil {
		t.Fatal("no folder was kept")
	}
	copied, err := os.ReadFile(kept[1] + "/copy.txt")
	want(t, []any{string(copied), err}, []any{"one\n", nil})
}

func TestBothSpellingsOfVersionAgree(t *testing.T) {
	t.Parallel()
	p := testkit.NewProject(t, nil)
	p.MustRun("--version").WantStdout(p.MustRun("version").WantStdout("rainband version ").Stdout)
}
