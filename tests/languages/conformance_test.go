package languages

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"rainband/tests/testkit"
)

func readFile(t *testing.T, elem ...string) string {
	t.Helper()
	text, err := os.ReadFile(testkit.Path(elem...))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestEverySDKConforms(t *testing.T) {
	conformer := t.TempDir() + "/conformer"
	if output, err := exec.Command("go", "build", "-o", conformer, "rainband/multilang/sdk/internal/conformer").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	for name, sdk := range map[string]struct{ argv, lacks []string }{
		"go":     {argv: []string{conformer}},
		"python": {argv: []string{"python3", testkit.Path("python/tests/conformance.py")}},
		"ruby":   {argv: []string{"ruby", testkit.Path("ruby/test/conformance.rb")}},
		"node":   {[]string{"node", testkit.Path("node/test/conformance.js")}, []string{"whole-floats"}},
		"bash":   {[]string{"bash", testkit.Path("shell-adapters/testdata/conformance.sh")}, []string{"concurrency", "nul"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			args := append([]string{"check-protocol", "--timeout", testkit.Patience.String(), "--"}, sdk.argv...)
			result := testkit.NewProject(t, nil).MustRun(args...)
			var lacks []string
			for _, match := range regexp.MustCompile(`\(needs (.*)\)`).FindAllStringSubmatch(result.Stdout, -1) {
				lacks = append(lacks, match[1])
			}
			if slices.Sort(lacks); !slices.Equal(slices.Compact(lacks), sdk.lacks) {
				t.Errorf("it lacks %q, want %q", lacks, sdk.lacks)
			}
		})
	}
}

// Each fault is one edit to a copy of the Node SDK.
func TestTheSuiteFailsBrokenLibraries(t *testing.T) {
	for _, fault := range []struct{ name, file, old, new, scenario, complaint string }{
		{"anchors to the wrong tuple", "outbox.js", "span.input - first]", "0]", "bolt-anchoring", "anchors differs"},
		{"keeps a failed tuple's emits", "bolt-runner.js", "if (!scope.failed) this.#commit(scope);", "this.#commit(scope);", "bolt-failure", `"lost"`},
		{"swallows errors", "bolt-runner.js", "if (error !== undefined) {", "if (false) {", "bolt-tick-finish-errors", `no step expects`},
		{"acks before it emits", "outbox.js", "text += this.#after;", "text = this.#after + text;", "bolt-streams", "not pending"},
		{"rounds integers", "decode.js", "hasDelicateNumber(text) ?", "false ?", "values-forwarded", "values differs"},
		{"respells a bare number", "decode.js", "if (spelling !== undefined)", "if (false)", "single-typed", "values differs"},
		{"turns NaN into null", "encode.js", "throw new UnsendableError(`JSON cannot carry ${number}`)", `return "null"`, "bolt-nan", `"lost"`},
		{"decodes Latin-1", "stdio.js", "textOf(line)", `line.toString("latin1")`, "values-text", "values differs"},
		{"leaves stdout open", "stdio.js", `move(STDOUT, "/dev/fd/2", O_WRONLY | O_APPEND)`, `fs.openSync("/dev/fd/1", "a")`, "bolt-handshake", "stdout must carry only messages"},
		{"never reports progress", "bolt-runner.js", "count > 0 &&", "false &&", "bolt-progress", "nothing came in"},
		{"buffers without limit", "runner.js", "48 * 1024", "Infinity", "bolt-flood", "nothing came in"},
		{"only claims concurrency", "runner.js", "this.#concurrency > 1", "false", "bolt-concurrency", "nothing came in"},
		{"ignores max", "spout-runner.js", "this.#fill(max)", "this.#fill(max + 1)", "spout-max", "no step expects"},
		{"misses changes made in place", "state.js", "text !== this.lent.get(name)", "false", "state-changes", "nothing came in"},
		{"speaks the classic gear", "runner.js", "pid: process.pid, batch", "pid: process.pid", "spout-plain", "classic gear"},
	} {
		t.Run(fault.name, func(t *testing.T) {
			t.Parallel()
			project := testkit.CopyProject(t, testkit.Path("node"))
			source := project.Read("lib/" + fault.file)
			if !strings.Contains(source, fault.old) {
				t.Fatalf("%s no longer has %q", fault.file, fault.old)
			}
			project.Write("lib/"+fault.file, strings.Replace(source, fault.old, fault.new, 1))
			timeout := testkit.Patience.String()
			if fault.complaint == "nothing came in" {
				timeout = "2s"
			}
			result := project.Run("check-protocol", "--only", fault.scenario, "--timeout", timeout, "--", "node", "test/conformance.js")
			result.WantStatus(1)
			if !strings.Contains(result.Stdout, "FAIL") || !strings.Contains(result.Stdout, fault.complaint) {
				t.Errorf("no complaint of %q in:\n%s", fault.complaint, result.Stdout)
			}
		})
	}
}

func TestCheckProtocolRefusesWhatItCannotCheck(t *testing.T) {
	t.Parallel()
	project := testkit.NewProject(t, nil)
	for complaint, args := range map[string][]string{
		"no-such-program":                {"--", "no-such-program"},
		"must list the capabilities":     {"--", "false"},
		"not one of the capabilities":    {"--", "echo", "anchoring"},
		`no scenario has "nonsense"`:     {"--only", "nonsense", "--", "true"},
		"the library does not conform\n": {"--", "true"},
	} {
		project.Run(append([]string{"check-protocol"}, args...)...).WantStatus(1).WantStderr(complaint)
	}
}
