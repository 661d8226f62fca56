package topology_test

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"rainband/tests/testkit"
)

func migrationExample(t *testing.T) *testkit.Project {
	t.Helper()
	for _, program := range []string{"python3", "ruby", "node"} {
		testkit.Program(t, program)
	}
	return testkit.CopyProject(t, testkit.Path("examples", "storm-migration"))
}

var loggedCount = regexp.MustCompile(`word\W+(\w+)\W+count\W+(\d+)`)

// exampleCounts is the running count that each word of the example's input gets.
var exampleCounts = strings.Split(
	"drives 1,falls 1,fills 1,on 1,rain 1,rain 2,rain 3,river 1,roof 1,the 1,the 2,the 3,the 4,the 5,wind 1", ",")

func countsIn(log string) (counts []string) {
	for _, match := range loggedCount.FindAllStringSubmatch(log, -1) {
		counts = append(counts, match[1]+" "+match[2])
	}
	slices.Sort(counts)
	return counts
}

// wantCounts runs the example until it has logged as many counts as it should.
func wantCounts(t *testing.T, p *testkit.Project, args ...string) {
	t.Helper()
	run := p.Start(append([]string{"run"}, args...)...)
	run.WaitFor("every count", func() bool { return len(countsIn(run.Stderr())) >= len(exampleCounts) })
	want(t, countsIn(run.Interrupt().WantStatus(0).Stderr), exampleCounts)
}

func listFiles(t *testing.T, dir string) (names []string) {
	t.Helper()
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
		names = append(names, name)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return names
}

func TestFluxProjectGetsTheShimsAndStaysClean(t *testing.T) {
	t.Parallel()
	p := migrationExample(t)
	before := listFiles(t, p.Dir)
	wantCounts(t, p, "wordcount.yaml", "--filter", "dev.properties")
	want(t, listFiles(t, p.Dir), before)
}

func TestRequireRelativeFindsTheShimAndOtherFiles(t *testing.T) {
	t.Parallel()
	p := migrationExample(t)
	p.Write("resources/lib/bolt.rb", strings.Replace(p.Read("resources/split.rb"), `require "./storm"`, `require_relative "../storm"`, 1))
	p.Write("resources/split.rb", `require_relative "lib/bolt"`)
	wantCounts(t, p, "wordcount.yaml", "--filter", "dev.properties")
}

func TestFluxProjectKeepsStormsOwnLibraries(t *testing.T) {
	t.Parallel()
	p := migrationExample(t)
	for name, mark := range map[string]string{
		"storm.py": `open("loaded.py", "w").close()`,
		"storm.rb": `File.write("loaded.rb", "")`,
		"storm.js": `require("fs").writeFileSync("loaded.js", "");`,
	} {
		library, err := os.ReadFile(testkit.StormLibraries(t) + "/" + name)
		if err != nil {
			t.Fatal(err)
		}
		p.Write("resources/"+name, string(library)+"\n"+mark+"\n")
	}
	if err := os.Rename(p.Path("resources"), p.Path("scripts")); err != nil {
		t.Fatal(err)
	}
	wantCounts(t, p, "wordcount.yaml", "--filter", "dev.properties", "--resources", "scripts")
	loaded, _ := fs.Glob(os.DirFS(p.Path("scripts")), "loaded.*")
	want(t, loaded, []string{"loaded.js", "loaded.py", "loaded.rb"})
}

// jarOf returns a project that holds nothing but the example as app.jar, and its properties.
func jarOf(t *testing.T, example *testkit.Project) *testkit.Project {
	t.Helper()
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	if err := archive.AddFS(os.DirFS(example.Dir)); err != nil {
		t.Fatal(err)
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return testkit.NewProject(t, map[string]string{"app.jar": packed.String(), "dev.properties": example.Read("dev.properties")})
}

func TestJarRuns(t *testing.T) {
	t.Parallel()
	p := jarOf(t, migrationExample(t))
	wantCounts(t, p, "app.jar", "--filter", "dev.properties")
}

func TestJarRunsOnAClusterFromStormsCommandLine(t *testing.T) {
	t.Parallel()
	p := testkit.StartCluster(t, 1).Join(jarOf(t, migrationExample(t)))
	p.MustRun("jar", "app.jar", "org.apache.storm.flux.Flux", "--remote", "--filter", "dev.properties",
		"--resource", "/wordcount.yaml", "-c", "topology.workers=2")
	logs := p.Start("logs", "storm-wordcount", "log", "--follow")
	logs.WaitFor("every count", func() bool { return len(countsIn(logs.Stdout())) >= len(exampleCounts) })
	want(t, countsIn(logs.Stdout()), exampleCounts)
}

func TestStormsCommandLineForAJar(t *testing.T) {
	t.Parallel()
	example := migrationExample(t)
	p := jarOf(t, example)
	p.Write("wordcount.yaml", strings.Replace(example.Read("wordcount.yaml"), "${name}", "on-disk", 1))
	storm := []string{"app.jar", "org.apache.storm.flux.Flux", "--remote", "--no-splash", "-f", "dev.properties"}
	want(t, show(t, p, append(storm, "wordcount.yaml")...).Name, "on-disk")
	want(t, show(t, p, append(storm, "-R", "/wordcount.yaml")...).Name, "storm-wordcount")
	p.Run("validate", "app.jar", "com.example.Main").WantStatus(2).WantStderr(`the Java class "com.example.Main" cannot run here`)
}

func TestBundleOfAFluxProjectRuns(t *testing.T) {
	t.Parallel()
	elsewhere := testkit.NewProject(t, nil)
	migrationExample(t).MustRun("bundle", "wordcount.yaml", "--filter", "dev.properties", "-o", elsewhere.Path("flux.rbundle"))
	wantCounts(t, elsewhere, "flux.rbundle")
}

func streamparseProject(t *testing.T) *testkit.Project {
	t.Helper()
	p := testkit.CopyProject(t, "testdata/streamparse")
	p.PrependPath(testkit.PythonBin(t))
	return p
}

func TestStreamparseProjectConvertsAndRuns(t *testing.T) {
	t.Parallel()
	p := streamparseProject(t)
	p.MustRun("init", "--from", ".", "--environment", "dev")
	want(t, p.Read("src/requirements.txt"), "streamparse\n")
	// The streamparse on PATH does, and saves installing it again.
	if err := os.Remove(p.Path("src", "requirements.txt")); err != nil {
		t.Fatal(err)
	}
	run := p.Start("run", ".")
	run.WaitFor("the report", func() bool { return len(testkit.Lines(p.Read("src/report.txt"))) == 3 })
	run.Interrupt().WantStatus(0)
	want(t, sortedLines(p.Read("src/report.txt")),
		[]string{"default tea 2 EUR ${literal}", "default tea 7 EUR ${literal}", "refused cake EUR ${literal}"})
}

func TestStreamparseEnvironmentDecidesTheSizes(t *testing.T) {
	t.Parallel()
	p := streamparseProject(t)
	p.Run("init", "--from", ".").WantStatus(2).WantStderr("--environment: dev, prod")
	p.MustRun("init", "--from", ".", "--environment", "prod")
	top := show(t, p)
	want(t, []any{top.Name, string(top.Config["topology.workers"]), top.Components[2].ID, top.Components[2].Parallelism},
		[]any{"orders", "3", "total", 4})
	if strings.Contains(p.Read("src/topology.yaml"), "s3cret") {
		t.Error("the SSH password was copied")
	}
}

func TestStreamparseProjectsThatCannotConvert(t *testing.T) {
	t.Parallel()
	p := streamparseProject(t)
	p.Write("topologies/broken.py", "import absent_module\n")
	p.Write("topologies/java.py", `
from streamparse import JavaSpout, Topology

class Java(Topology):
    feed = JavaSpout.spec(full_class_name="com.example.Feed", args_list=[], outputs=["a"])
`)
	for args, message := range map[string]string{
		"--from src":                 "src is not a streamparse project",
		"--from .":                   "choose one with --topology: broken, java, orders",
		"--from . --topology order":  `did you mean "orders"?`,
		"--from . --topology broken": "No module named 'absent_module'",
		"--from . --topology java":   "spout feed is the Java class com.example.Feed",
	} {
		p.Run(append([]string{"init", "--environment", "dev"}, strings.Fields(args)...)...).WantStatus(2).WantStderr(message)
	}
	want(t, p.Read("src/topology.yaml"), "")
}
