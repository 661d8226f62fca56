package cluster

import (
	"archive/zip"
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rainband/tests/testkit"
)

// wheel returns a Python package `greeting` that knows its own version.
func wheel(t *testing.T, version string) string {
	t.Helper()
	info := "greeting-" + version + ".dist-info/"
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	for name, content := range map[string]string{
		"greeting.py":     "VERSION = '" + version + "'\n",
		info + "METADATA": "Metadata-Version: 2.1\nName: greeting\nVersion: " + version + "\n",
		info + "WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
		info + "RECORD":   "",
	} {
		file, err := writer.Create(name)
		testkit.Must(t, err)
		_, err = file.Write([]byte(content))
		testkit.Must(t, err)
	}
	testkit.Must(t, writer.Close())
	return archive.String()
}

const versionedTopology = `name: versioned
spouts:
  lines: {use: file, with: {path: in.txt}}
bolts:
  label:
    pipe: ./label
    inputs: [lines]
    outputs: [line]
  sink: {use: file, with: {path: out/lines.jsonl}, inputs: [label]}
`

const labelProgram = `#!/usr/bin/env python3
import sys
import greeting
for line in sys.stdin:
    print(line.strip(), greeting.VERSION)
`

// output returns a file in the data folder of a topology's only worker, once its input has ended.
func (d *deployed) output(name string) string {
	d.t.Helper()
	ended := d.await("the input to end", func(s status) bool { return s.Ended })
	text, err := os.ReadFile(filepath.Join(ended.Workers[0].DataDir, name))
	testkit.Must(d.t, err)
	return string(text)
}

func TestTwoVendoredVersionsRunOnAnOfflineSupervisor(t *testing.T) {
	t.Parallel()
	cluster := testkit.StartCluster(t, 0)
	offline := cluster.NewSupervisor(2)
	offline.Machine.Setenv("PIP_NO_INDEX", "1")
	offline.Start()

	running := map[string]*deployed{}
	for name, version := range map[string]string{"old": "1.0", "new": "2.0"} {
		author := testkit.NewProject(t, map[string]string{
			"topology.yaml": versionedTopology, "in.txt": "hello\n", "bin/label.py": labelProgram, "requirements.txt": "greeting==" + version + "\n",
		})
		testkit.Must(t, os.Symlink("bin/label.py", author.Path("label")))
		index := testkit.NewProject(t, map[string]string{"greeting-" + version + "-py3-none-any.whl": wheel(t, version)})
		author.Setenv("PIP_NO_INDEX", "1")
		author.Setenv("PIP_FIND_LINKS", index.Dir)
		running[version] = prepare(t, cluster, name, testkit.NewProject(t, nil))
		author.MustRun("bundle", "--vendor", "-o", running[version].Path("app.rbundle"))
		testkit.Must(t, os.RemoveAll(index.Dir))
		running[version].MustRun("submit", "app.rbundle", "-c", "topology.name="+name)
	}
	for version, d := range running {
		if got := d.output("out/lines.jsonl"); got != `{"line":"hello `+version+`"}`+"\n" {
			t.Errorf("version %s wrote %q", version, got)
		}
	}
}

const smallTopology = `name: small
spouts:
  lines: {use: file, with: {path: in.txt}}
bolts:
  print: {use: stdout, inputs: [lines]}
`

func TestBundleCommand(t *testing.T) {
	t.Parallel()
	project := testkit.NewProject(t, map[string]string{"topology.yaml": smallTopology, "in.txt": "hello\n", ".env": "KEY=1"})
	first := project.MustRun("bundle", "-o", "small.rbundle").Stdout
	if second := project.MustRun("bundle", ".", "-o", "again.tgz").Stdout; len(first) != 65 || second != first {
		t.Errorf("the hashes are %q and %q", first, second)
	}
	if listed := project.RunProgram("tar", "-tzf", "small.rbundle").Stdout; listed != ".rainband-bundle.json\nin.txt\ntopology.yaml\n" {
		t.Errorf("the bundle holds %q", listed)
	}
	project.MustRun("run", "small.rbundle").WantStdout(`{"line":"hello"}`)

	project.Run("bundle").WantStatus(2).WantStderr("-o FILE")
	project.Run("bundle", "-o", "topology.yaml").WantStatus(2).WantStderr("is not a bundle")
	if project.Read("topology.yaml") != smallTopology {
		t.Error("the topology file was overwritten")
	}
	whole := project.Read("small.rbundle")
	project.Write("small.rbundle", whole[:len(whole)/2])
	project.Run("run", "small.rbundle").WantStatus(2).WantStderr("small.rbundle: corrupt bundle")
}

const writingTopology = `name: writer
spouts:
  lines: {use: file, with: {path: in.txt}}
bolts:
  copy: {pipe: tee -a copy.txt, inputs: [lines], outputs: [line]}
  sink: {use: file, with: {path: out.jsonl}, inputs: [copy]}
  print: {use: stdout, inputs: [copy]}
`

func TestCleanupRemovesCodeAndLogsButNoData(t *testing.T) {
	t.Parallel()
	cluster := testkit.StartCluster(t, 1,
		"supervisor.localizer.cleanup.interval.ms: 20", "rainband.bundle.retention.secs: 0", "rainband.log.retention.secs: 0")
	d := prepare(t, cluster, "writer", testkit.NewProject(t, map[string]string{"topology.yaml": writingTopology, "in.txt": "good\nbad \xff\n"}))
	d.MustRun("submit", ".")
	d.output("out.jsonl")
	testkit.WaitFor(t, "the stdout bolt's line to be logged", func() bool {
		return strings.Contains(d.MustRun("logs", "writer").Stdout, `{"line":"good"}`)
	})
	d.MustRun("kill", "writer")

	find := func(pattern string) []string {
		found, err := filepath.Glob(cluster.Supervisors[0].Dir(pattern))
		testkit.Must(t, err)
		return found
	}
	testkit.WaitFor(t, "the cleanup", func() bool {
		return len(find("stormdist/*/*"))+len(find("logs/*"))+len(find("workers/*"))+len(find("data/writer/leftovers/*/topology.yaml")) == 0
	})
	d.MustRun("dead-letters", "writer").WantStdout("UTF-8")
	for pattern, want := range map[string]string{"out.jsonl": "good", "leftovers/*/copy.txt": "good"} {
		found := find("data/writer/" + pattern)
		if len(found) != 1 {
			t.Fatalf("%s matches %v", pattern, found)
		}
		if text, err := os.ReadFile(found[0]); err != nil || !strings.Contains(string(text), want) {
			t.Errorf("%s holds %q, %v", found[0], text, err)
		}
	}
}
