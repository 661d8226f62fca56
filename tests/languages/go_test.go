package languages

import (
	"os"
	"testing"

	"rainband/tests/testkit"
)

func TestGoFindsTheSDKWithNothingInstalled(t *testing.T) {
	split := readFile(t, "examples/languages/split.go")
	for name, layout := range map[string]struct {
		command string
		files   map[string]string
	}{
		"no go.mod":             {"go run .", map[string]string{"main.go": split}},
		"a go.mod":              {"go run .", map[string]string{"main.go": split, "go.mod": "module mine\n\ngo 1.23\n"}},
		"a module in a folder":  {"go run -C split .", map[string]string{"split/main.go": split, "split/go.mod": "module split\n\ngo 1.26.0\n"}},
		"a go.mod that says so": {"go run .", map[string]string{"main.go": split, "go.mod": "module mine\n\ngo 1.26.0\n\nrequire rainband v0.0.0\n\nreplace rainband => ./sdk\n"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			layout.files["topology.yaml"], layout.files["in.txt"] = oneBolt("run: "+layout.command), "a b\n"
			project := offline(t, testkit.NewProject(t, layout.files))
			project.Setenv("XDG_CACHE_HOME", project.Home+"/a cache")
			project.Write("sdk/go.mod", "module rainband\n\ngo 1.26.0\n")
			if err := os.Symlink(testkit.Path("multilang"), project.Path("sdk/multilang")); err != nil {
				t.Fatal(err)
			}
			wantText(t, project.MustRun("run", ".").Stdout, `{"value":"a"}`+"\n"+`{"value":"b"}`+"\n")
			wantText(t, project.Read("go.mod")+project.Read("go.work"), layout.files["go.mod"])
		})
	}
}

func TestTheExamplesOfTheGoManual(t *testing.T) {
	t.Parallel()
	project := offline(t, manualProject(t, "go.md", "go", "go run ./sentences", "go run ./split"))
	wantText(t, project.MustRun("run", ".").Stdout, manualWords)
	project.MustRun("exec", "--", "go", "test", "-v", "./...").WantStdout("--- PASS: TestSplit")
}
