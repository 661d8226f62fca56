// Package languages checks the SDKs end to end, as the binary hands them to users.
package languages

import (
	"os/exec"
	"strings"
	"testing"

	"rainband/tests/testkit"
)

// offline keeps the go command of a project from fetching anything. It shares this machine's build
// cache, so that the standard library is not compiled for every test.
func offline(t *testing.T, project *testkit.Project) *testkit.Project {
	t.Helper()
	settings, err := exec.Command("go", "env", "GOCACHE", "GOROOT").Output()
	if err != nil {
		t.Fatalf("go env: %v", err)
	}
	cache, root, _ := strings.Cut(strings.TrimSpace(string(settings)), "\n")
	project.PrependPath(root + "/bin")
	project.Env = append(project.Env, "GOCACHE="+cache, "GOPROXY=off", "GOMODCACHE="+t.TempDir(), "GOWORK=")
	return project
}

// oneBolt returns a topology in which the command is the bolt `it`, between the lines of in.txt and stdout.
// Each of extra is one more key of the bolt.
func oneBolt(command string, extra ...string) string {
	return `name: one
spouts:
  lines: {use: file, with: {path: in.txt}}
bolts:
  it: {` + strings.Join(append(extra, command), ", ") + `, inputs: [lines], outputs: [value]}
  print: {use: stdout, inputs: [it]}
`
}

func wantText(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
