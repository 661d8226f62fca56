package nimbus_test

import (
	"path/filepath"
	"strings"
	"testing"

	"rainband/tests/testkit"
)

const copyTopology = `
name: copy
spouts:
  lines: {use: file, with: {path: "${input:-in.txt}", shared: "${shared:-false}"}}
bolts:
  store: {use: file, with: {path: out/lines.jsonl}, inputs: [lines]}
`

func TestFilesAreBundledSharedReadInPlaceOrRefused(t *testing.T) {
	t.Parallel()
	m, _ := startDev(t)
	m.Write("topology.yaml", copyTopology)
	m.Write("in.txt", "bundled\n")
	m.Write("ignored.txt", "ignored\n")
	m.Write(".rainbandignore", "ignored.txt\n")
	m.Write("../outside.txt", "outside\n")

	m.Run("submit", "--var", "input=-").WantStatus(2).WantStderr("spout lines", "no stdin")
	m.Run("submit", "--var", "input=ignored.txt").WantStatus(2).WantStderr("not in the bundle")
	m.wantList()

	var output string
	for _, vars := range [][]string{
		{"--var", "input=in.txt"}, {"--var", "input=../outside.txt", "--var", "shared=true"}, {"--var", "input=../outside.txt"},
	} {
		submitted := m.MustRun(append([]string{"submit"}, vars...)...)
		ended := m.awaitStatus("copy", "end", func(s status) bool { return s.Ended })
		output = filepath.Join(ended.Workers[0].DataDir, "out", "lines.jsonl")
		submitted.WantStderr("store writes " + output)
		m.MustRun("status", "copy").WantStdout("its input has ended", "store stays on its machine")
		m.MustRun("kill", "copy")
	}
	if got := readIfThere(output); got != `{"line":"bundled"}`+"\n"+strings.Repeat(`{"line":"outside"}`+"\n", 2) {
		t.Errorf("after the topologies were removed, %s holds %q", output, got)
	}
}

const printTopology = `
name: echo
spouts:
  lines: {use: file, with: {path: in.txt, follow: "${follow:-false}"}}
bolts:
  print: {use: stdout, inputs: [lines]}
`

func (m *machine) awaitPrinted(t *testing.T, line string) {
	t.Helper()
	testkit.WaitFor(t, "print to log "+line, func() bool {
		return strings.Contains(m.MustRun("logs", "echo", "print").Stdout, `{"line":"`+line+`"}`)
	})
}

func TestDevFollowsTheFileItselfAndNoLogLevelHidesStdout(t *testing.T) {
	t.Parallel()
	m, _ := startDev(t)
	m.Write("topology.yaml", printTopology)
	m.Write("in.txt", "first\n")
	m.MustRun("submit", "--var", "follow=true")
	m.awaitPrinted(t, "first")
	m.MustRun("log-level", "echo", "error")
	m.Append("in.txt", "second\n")
	m.awaitPrinted(t, "second")
}

func TestAnUpdateReadsAChangedInputUnlessStateDependsOnIt(t *testing.T) {
	t.Parallel()
	m, _ := startDev(t)
	m.Write("topology.yaml", printTopology)
	m.Write("in.txt", "first\n")
	m.MustRun("submit")
	m.awaitPrinted(t, "first")
	m.Write("in.txt", "other\n")
	m.MustRun("update")
	m.awaitPrinted(t, "other")

	m.Write("keep.py", "from rainband import Bolt\nclass Keep(Bolt):\n    def process(self, tup): self.state[tup[\"line\"]] = 1\nKeep().run()\n")
	m.Write("topology.yaml", printTopology+"  keep: {run: python3 keep.py, state: true, inputs: [{from: lines, fields: [line]}]}\n")
	m.MustRun("submit", "--name", "kept")
	m.awaitStatus("kept", "end", func(s status) bool { return s.Ended })
	m.Write("in.txt", "third\n")
	m.Run("update", "--name", "kept").WantStatus(1).WantStderr("truncated or replaced", "Version 1 is running again")
	m.MustRun("update", "--name", "kept", "--drop-state", "lines")
	m.awaitStatus("kept", "end", func(s status) bool { return s.Ended })
	m.MustRun("state", "kept", "keep").WantStdout("other", "third")
}
