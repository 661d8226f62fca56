package languages

import (
	"strings"
	"testing"

	"rainband/tests/testkit"
)

func trialProject(t *testing.T) *testkit.Project {
	t.Helper()
	t.Parallel()
	return testkit.CopyProject(t, "testdata/trial")
}

func TestABoltsEmitsAndOutcomesAreShown(t *testing.T) {
	project := trialProject(t)
	wantText(t, project.MustRun("test", ".", "split", "a b", `["c"]`, "--batch", "1", "--ticks", "1").Stdout, `input   1    ["a b"]
emit    1    ["a"]
emit    1    ["b"]
ack     1
input   2    ["c"]
emit    2    ["c"]
ack     2
emit         ["tick"]  stream=notes
emit         [3]  stream=notes
`)
}

func TestFailedAndRejectedTuplesGiveStatus3(t *testing.T) {
	result := trialProject(t).Run("test", ".", "split", "raise", "reject", "wide", "fine", "--json").WantStatus(3)
	type event struct {
		Event, Text string
		Input       int
	}
	outcomes := map[int]event{}
	for _, event := range testkit.Records[event](t, result.Stdout) {
		outcomes[event.Input] = event
	}
	for input, want := range []event{{"fail", "asked to", 1}, {"reject", "unwanted", 2}, {"fail", "wrong number of values", 3}, {"ack", "", 4}} {
		if got := outcomes[input+1]; got.Event != want.Event || !strings.Contains(got.Text, want.Text) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestTuplesComeFromStdinAsPeopleSaveThem(t *testing.T) {
	project := trialProject(t)
	project.Stdin = strings.NewReader("\ufeff[\"é\"]\r\n\r\nplain \"text\"\r\n")
	wantText(t, project.MustRun("test", ".", "upper", "--json").Stdout, `{"event":"input","values":["é"],"input":1}
{"event":"input","values":["plain \"text\""],"input":2}
{"event":"emit","values":["é"],"stream":"default","anchors":[1,2]}
{"event":"emit","values":["PLAIN \"TEXT\""],"stream":"default","anchors":[1,2]}
{"event":"ack","input":1}
{"event":"ack","input":2}
`)
	project.Stdin = strings.NewReader("[warn] x\n")
	project.MustRun("test", ".", "upper", "--text").WantStdout(`["[WARN] X"]`)
}

func TestABuiltInBoltRunsForReal(t *testing.T) {
	project := trialProject(t)
	project.MustRun("test", ".", "save", "--from", "split", "--stream", "notes", "[9007199254740993]").WantStdout("ack     1")
	wantText(t, project.Read("saved.jsonl"), `{"note":9007199254740993}`+"\n")
}

func TestSpoutsAreAskedForTuplesAndToldTheirResults(t *testing.T) {
	project := trialProject(t)
	project.MustRun("test", ".", "lines").WantStdout(`["one"]`, `["two"]`).WantStderr("2 emitted, and its input has ended")
	wantText(t, project.MustRun("test", ".", "numbers", "--max", "2").WantStderr("acked 2").Stdout, "emit         [1]  id=1\nemit         [2]  id=2\n")
	project.MustRun("test", ".", "numbers", "--max", "1", "--fail").WantStdout(`["again"]  id=1`).WantStderr("acked 1")
	project.MustRun("test", ".", "silent", "--wait", "50ms").WantStderr("0 emitted, then nothing")
}

func TestABrokenComponentGivesStatus1(t *testing.T) {
	project := trialProject(t)
	project.Run("test", ".", "split", "exit").WantStatus(1).WantStderr("split", "status 7")
	project.Run("test", ".", "split", "hang", "-c", "topology.message.timeout.secs=1").WantStatus(1).WantStderr("no answer in 1s")
	project.Run("test", ".", "split", "doom").WantStatus(1).WantStdout("doomed").WantStderr("finish failed")
	project.Run("test", ".", "hoard", "a", "--wait", "50ms").WantStatus(1).WantStderr("neither acked nor failed 1")
	project.MustRun("test", ".", "hoard", "a", "--ticks", "1").WantStdout("ack     1")
}

func TestMistakesInTheCommandGiveStatus2(t *testing.T) {
	project := trialProject(t)
	for complaint, args := range map[string][]string{
		`no component "splat"; it has hoard,`: {"splat"},
		"tuple 2: a tuple must be one JSON":   {"split", "a", `["b"`},
		"wrong number of values: 2":           {"split", `["a", "b"]`},
		"JSON cannot carry NaN":               {"split", `[NaN]`},
		"not valid UTF-8":                     {"split", "\xff"},
		"--from lines --stream default":       {"split", "--from", "numbers", "a"},
		"it takes no tuples":                  {"lines", "a"},
		"--ticks does not apply":              {"lines", "--ticks", "1"},
		"cannot be negative":                  {"split", "--batch", "-1", "a"},
	} {
		wantText(t, project.Run(append([]string{"test", "."}, args...)...).WantStatus(2).WantStderr(complaint).Stdout, "")
	}
}

func TestTheExampleOfTheManual(t *testing.T) {
	t.Parallel()
	command, want, _ := strings.Cut(examples(t, "testing.md", "console")[0], "\n")
	command = strings.Replace(command, "$ rainband", `cd "$1" && "$2"`, 1)
	wantText(t, testkit.NewProject(t, nil).RunProgram("sh", "-c", command, "sh", testkit.Path(), testkit.Binary(t)).WantStatus(0).Stdout, want)
}
