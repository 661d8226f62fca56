package topology

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// In each file of testdata/mistakes, a comment `# ! TEXT` says that its line gets one message, which
// holds TEXT. Nothing else may be reported.
func TestMistakes(t *testing.T) {
	paths, _ := filepath.Glob("testdata/mistakes/*.yaml")
	if len(paths) == 0 {
		t.Fatal("no files")
	}
	for _, path := range paths {
		name := filepath.Base(path)
		t.Run(name, func(t *testing.T) {
			data, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			if _, _, err = Load(name, data, testOptions(t)); err == nil {
				t.Fatal("it loaded")
			}
			messages := strings.Split(err.Error(), "\n")[1:]
			for i, line := range strings.Split(string(data), "\n") {
				if _, text, marked := strings.Cut(line, "# ! "); marked {
					messages = takeMessage(t, messages, fmt.Sprintf("%s:%d: ", name, i+1), text)
				}
			}
			for _, message := range messages {
				t.Errorf("unexpected: %s", message)
			}
		})
	}
}

func takeMessage(t *testing.T, messages []string, place, text string) []string {
	t.Helper()
	at := slices.IndexFunc(messages, func(message string) bool {
		return strings.HasPrefix(message, place) && strings.Contains(message, text)
	})
	if at < 0 {
		t.Errorf("missing: %s%s", place, text)
		return messages
	}
	return slices.Delete(messages, at, at+1)
}

func TestMistakesOfAWholeFile(t *testing.T) {
	const spout = "spouts: {s: {use: source}}\n"
	var many strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&many, "  s%d: {use: source}\n", i)
	}
	for _, c := range []struct{ text, variable, want string }{
		{"", "", "a topology is a map with spouts and bolts, but this is nothing"},
		{spout + "name: " + strings.Repeat("é", 65), "", "use up to 64 letters"},
		{"spouts: {" + strings.Repeat("s", 129) + ": {use: source}}", "", "use up to 128 letters"},
		{"name: x", "", "the topology has no spout"},
		{"spouts: [{use: source}]", "", "spouts must be a map from id to component"},
		{spout + "guarantee: at-least-once\nconfig: {topology.acker.executors: 0}", "", "at-least-once needs tracking"},
		{spout + "config: {a: '${input:-x}'}", "inpt=1", `--var inpt matches no variable of this topology; did you mean "input"?`},
		{"spouts: {s: {pipe: 'grep ${word}'}}", "word=a", "--var word does not reach the command of spout s"},
		{"spouts: {a: {use: source, tasks: 4000}, b: {use: source, tasks: 97}}", "", "has 4097 tasks; the limit is 4096"},
		{"spouts:\n" + many.String(), "", "more than the limit of 4096 tasks"},
		{"spouts: {s: {pipe: '" + strings.Repeat("(", 70_000) + "'}}", "", "longer than the limit of 64 KiB"},
		{"spouts: {s: {pipe: '" + strings.Repeat("( ", 200) + "cat" + strings.Repeat(" )", 200) + "'}}", "", "nested more than 256 deep"},
		{spout + "config: {a: '" + strings.Repeat("${v}", 100) + "'}", "v=" + strings.Repeat("x", 100_000), "more than the limit of 4 MiB"},
		{"spouts:\n" + strings.ReplaceAll(many.String(), "use", "zebra"), "", "more than 100 mistakes"},
	} {
		options := testOptions(t, strings.Fields(c.variable)...)
		if _, _, err := Load("t.yaml", []byte(c.text), options); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.80q gave %.300v; want %s", c.text, err, c.want)
		}
	}
}
