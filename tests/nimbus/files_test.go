package nimbus_test

import (
	"path/filepath"
	"testing"
)

const copyTopology = `
name: copy
spouts:
  lines: {use: file, with: {path: "${input:-in.txt}", shared: "${shared:-false}"}}
bolts:
  store: {use: file, with: {path: out/lines.jsonl}, inputs: [lines]}
`

func TestFilesAreBundledSharedOrRefused(t *testing.T) {
	t.Parallel()
	m, _ := startDev(t)
	m.Write("topology.yaml", copyTopology)
	m.Write("in.txt", "bundled\n")
	m.Write("ignored.txt", "ignored\n")
	m.Write(".rainbandignore", "ignored.txt\n")
	m.Write("../outside.txt", "outside\n")

	m.Run("submit", "--var", "input=-").WantStatus(2).WantStderr("spout lines", "no stdin")
	m.Run("submit", "--var", "input=../outside.txt").WantStatus(2).WantStderr("not in the bundle", "shared: true", "placement")
	m.Run("submit", "--var", "input=ignored.txt").WantStatus(2).WantStderr("not in the bundle")
	m.wantList()

	var output string
	for _, vars := range [][]string{{"--var", "input=in.txt"}, {"--var", "input=../outside.txt", "--var", "shared=true"}} {
		m.MustRun(append([]string{"submit"}, vars...)...)
		ended := m.awaitStatus("copy", "end", func(s status) bool { return s.Ended })
		output = filepath.Join(ended.Workers[0].DataDir, "out", "lines.jsonl")
		m.MustRun("status", "copy").WantStdout("its input has ended", "store stays on its machine")
		m.MustRun("kill", "copy")
	}
	if got := readIfThere(output); got != `{"line":"bundled"}`+"\n"+`{"line":"outside"}`+"\n" {
		t.Errorf("after both topologies were removed, %s holds %q", output, got)
	}
}
