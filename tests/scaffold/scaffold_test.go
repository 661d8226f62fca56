package scaffold_test

import (
	"maps"
	"os"
	"strings"
	"testing"

	"rainband/tests/testkit"
)

type count struct {
	Word  string
	Count int
}

func TestEachProjectRunsAndItsTestCatchesAFault(t *testing.T) {
	for language, fault := range map[string]struct{ file, right, wrong string }{
		"python": {"count.py", "+ 1", "+ 2"},
		"ruby":   {"count.rb", "+= 1", "+= 2"},
		"node":   {"count.js", "+ 1", "+ 2"},
		"bash":   {"count.sh", `"$count"`, "0"},
		"go":     {"main.go", "]++", "]--"},
	} {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			project := testkit.NewProject(t, nil)
			advice := testkit.Lines(project.MustRun("init", "--lang", language).Stderr)
			test := strings.Fields(advice[len(advice)-1])[1:]

			want, got := map[string]int{}, map[string]int{}
			for word := range strings.FieldsSeq(project.Read("input.txt")) {
				want[word]++
			}
			for _, record := range testkit.Records[count](t, project.MustRun("run").Stdout) {
				got[record.Word] += record.Count
			}
			if len(want) == 0 || !maps.Equal(got, want) {
				t.Errorf("counted %v, want %v", got, want)
			}

			project.MustRun(test...)
			project.Write(fault.file, strings.Replace(project.Read(fault.file), fault.right, fault.wrong, 1)+"\n")
			project.Run(test...).WantStatus(1)
		})
	}
}

func TestAnyFolderNameGivesAValidTopology(t *testing.T) {
	project := testkit.NewProject(t, nil)
	for _, dir := range []string{"my project: #1", "雨", "a/b/2024", "true", "__x", strings.Repeat("long", 50)} {
		project.MustRun("init", dir)
		project.MustRun("validate", dir)
	}
}

func TestInitWritesNothingIfAFileIsInTheWay(t *testing.T) {
	project := testkit.NewProject(t, map[string]string{"split.py": "mine"})
	project.Run("init").WantStatus(2).WantStderr("nothing was written", "split.py")
	project.Run("init", "--lang", "cobol").WantStatus(2).WantStderr(`"cobol"`, "python, ruby")
	project.Run("init", "--from", ".").WantStatus(2).WantStderr("not a streamparse project")
	if entries, err := os.ReadDir(project.Dir); err != nil || len(entries) != 1 || project.Read("split.py") != "mine" {
		t.Errorf("the folder now holds %v (%v)", entries, err)
	}
}

func TestShimsKeepEveryFileThatTheyReplace(t *testing.T) {
	project := testkit.NewProject(t, map[string]string{"src/storm.py": "second", "src/storm.py.orig": "first", "shared.rb": "linked"})
	if err := os.Symlink("../shared.rb", project.Path("src", "storm.rb")); err != nil {
		t.Fatal(err)
	}
	project.MustRun("shims", "src").WantStdout("src/storm.py.orig.2", "src/storm.rb.orig", "src/storm.js")
	for name, want := range map[string]string{"src/storm.py.orig": "first", "src/storm.py.orig.2": "second", "shared.rb": "linked"} {
		if got := project.Read(name); got != want {
			t.Errorf("%s holds %q, want %q", name, got, want)
		}
	}
	if again := project.MustRun("shims", "src").WantStderr("up to date"); again.Stdout != "" {
		t.Errorf("a second run printed %q", again.Stdout)
	}
}

func TestExecPassesOnArgumentsAndTheExitStatus(t *testing.T) {
	project := testkit.NewProject(t, nil)
	project.Run("exec", "sh", "-c", `echo "$1"; exit 7`, "sh", "--help $(x)").WantStatus(7).WantStdout("--help $(x)")
	project.Run("exec", "--", "no-such-program").WantStatus(1).WantStderr("no-such-program")
}
