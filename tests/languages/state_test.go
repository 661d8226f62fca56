package languages

// Each language has three components in testdata/state.
//
// `rows` is a resumable spout of the lines of rows.txt, which ends once the file `end` exists.
// `count` counts by word and number. After counting, it raises on the op `poison`, stores what cannot be saved
// on `unsaveable`, and kills itself on the first `die`.
// `gather` describes each window.

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"rainband/tests/testkit"
)

type stateProject struct {
	*testkit.Project
	t       *testing.T
	command string
}

func inEveryLanguage(t *testing.T, check func(t *testing.T, project stateProject)) {
	t.Helper()
	t.Parallel()
	for language, command := range map[string]string{
		"python": "python3 components.py", "ruby": "ruby components.rb", "node": "node components.js",
		"bash": "bash components.sh", "go": "./components",
	} {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			project := testkit.CopyProject(t, "testdata/state")
			if language == "go" {
				offline(t, project).MustRun("exec", "--", "go", "build", "components.go")
			}
			check(t, stateProject{project, t, command})
		})
	}
}

// declare writes a topology with one of the bolts, which has one more key.
func (p stateProject) declare(bolt, key string) {
	p.Write("topology.yaml", fmt.Sprintf(`name: state
spouts:
  rows: {run: %[1]s rows, outputs: [word, number, op, time]}
bolts:
  it:
    run: %[1]s %[2]s
    %[3]s
    parallelism: 2
    inputs: [{from: rows, grouping: fields, fields: [word, number]}]
    outputs: [value]
  print: {use: stdout, inputs: [it]}
`, p.command, bolt, key))
}

func (p stateProject) wantValues(result testkit.Result, want ...string) {
	p.t.Helper()
	var got []string
	for _, record := range testkit.Records[struct{ Value string }](p.t, result.Stdout) {
		got = append(got, record.Value)
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		p.t.Errorf("got %q, want %q\n%s", got, want, result.Stderr)
	}
}

func TestCountsStayExactThroughPoisonAndAKill(t *testing.T) {
	inEveryLanguage(t, func(t *testing.T, project stateProject) {
		project.declare("count", "state: true")
		plain := strings.Repeat("a 1 add 0\na 2 add 0\nb 1 add 0\n", 100)
		project.Write("rows.txt", plain+"a 1 poison 0\n"+plain+"b 1 die 0\n"+plain+"a 2 unsaveable 0\n"+plain)
		project.Write("end", "")
		result := project.Run("run", ".", "--dead-letters", "dead.jsonl").WantStatus(3)
		project.wantValues(result, "total a 1 400", "total a 2 400", "total b 1 401")
		dead := project.Read("dead.jsonl")
		if len(testkit.Lines(dead)) != 2 || !strings.Contains(dead, "poisoned") || !regexp.MustCompile(`cannot save state|state_set_json`).MatchString(dead) {
			t.Errorf("the dead letters are %q", dead)
		}
		if _, err := os.Stat(project.Path("died")); err != nil {
			t.Errorf("no child was killed: %v", err)
		}
	})
}

func TestKeysExpire(t *testing.T) {
	inEveryLanguage(t, func(_ *testing.T, project stateProject) {
		project.declare("count", "state: {ttl: 1s}")
		project.Write("rows.txt", "a 1 add 0\nb 2 add 0\n")
		run := project.Start("run", ".")
		run.WaitForOutput("expired a")
		run.WaitForOutput("expired b")
		project.Write("end", "")
		project.wantValues(run.Wait().WantStatus(0), "expired a 1 1", "expired b 2 1")
	})
}

func TestWindowsByEventTime(t *testing.T) {
	inEveryLanguage(t, func(_ *testing.T, project stateProject) {
		project.declare("gather", "window: {length: 10s, time: time, unit: s, lag: 1m}")
		project.Write("rows.txt", "a 1 x 1700000001\nb 1 y 1700000002\na 1 w 1700000011\na 1 z 1700000003\n")
		project.Write("end", "")
		project.wantValues(project.MustRun("run", "."),
			"a 1 1700000000000 1700000010000 xz", "a 1 1700000010000 1700000020000 w", "b 1 1700000000000 1700000010000 y")
	})
}

func TestASpoutAndItsStateResume(t *testing.T) {
	inEveryLanguage(t, func(_ *testing.T, project stateProject) {
		project.declare("count", "state: true")
		project.Write("rows.txt", "a 1 add 0\na 1 add 0\nb 1 add 0\n")
		project.Write("end", "")
		project.wantValues(project.MustRun("run", ".", "--data-dir", "data"), "total a 1 2", "total b 1 1")
		// Were the first rows read again, they would now count for c.
		project.Write("rows.txt", "c 1 add 0\nc 1 add 0\nc 1 add 0\na 1 add 0\n")
		project.wantValues(project.MustRun("run", ".", "--data-dir", "data"), "total a 1 3", "total b 1 1")
	})
}

func TestBashKeepsAwkwardTextUnderKeysOfItsOwn(t *testing.T) {
	t.Parallel()
	const awkward = `it's $(id) * -n \ "é"`
	project := stateProject{t: t, Project: testkit.NewProject(t, map[string]string{
		"in.txt":        awkward + "\nstop\n",
		"topology.yaml": strings.Replace(oneBolt("run: bash it.sh", "state: true"), "[lines]", "[{from: lines, grouping: global}]", 1),
		"it.sh": `set -euo pipefail
. rainband.sh
check() { [[ $3 != stop* ]]; state_set "$3!"; }
process() {
  state_key "$1" second
  if state_get old; then fail_with "it had $old"; fi
  state_set "$1"$'\n'
  state_each check
}
show() { local again; state_get again; emit "$1|$2|$3|$again"; }
finish() { state_each show; }
run_bolt
`,
	})}
	project.wantValues(project.Run("run", ".").WantStatus(3), awkward+"|second|"+awkward+"\n!|"+awkward+"\n!")
}

func TestTryingStatefulComponents(t *testing.T) {
	t.Parallel()
	project := stateProject{testkit.CopyProject(t, "testdata/state"), t, "bash components.sh"}
	project.declare("count", "state: {ttl: 1h}")
	result := project.Run("test", ".", "it", `["a",1,"add",0]`, `["a",1,"poison",0]`, `["a",1,"add",0]`, "--expire")
	wantText(t, result.WantStatus(3).Stdout, `input   1    ["a",1,"add",0]
input   2    ["a",1,"poison",0]
input   3    ["a",1,"add",0]
fail    2    poisoned
state        ["a",1] 1
ack     1
state        ["a",1] 2
ack     3
expired 4    [["a",1],2]
emit    4    ["expired a 1 2"]
ack     4
`)

	project.declare("gather", "window: {length: 10s, time: time, unit: s}")
	result = project.Run("test", ".", "it", `["a",1,"x",11]`, `["a",1,"y","soon"]`).WantStatus(3)
	result.WantStdout("reject  2 ", `window  3    [["a",1],10000,20000,`, `emit    3    ["a 1 10000 20000 x"]`)

	project.Write("rows.txt", "a 1 add 0\nb 1 add 0\nc 1 add 0\n")
	wantText(t, project.MustRun("test", ".", "rows", "--seek", "1", "--max", "1").Stdout, `emit         ["b",1,"add",0]  id=2
position      "2"
`)
}
