package authoring_test

import (
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"testing"

	"rainband/tests/proctree"
	"rainband/tests/testkit"
)

func greeter(greeting string) string {
	return `from rainband import Bolt
class Greet(Bolt):
    def process(self, tup):
        self.emit([` + greeting + ` + tup[0]])
Greet().run()
`
}

func greeting(spout string) string {
	return `spouts:
  names: ` + spout + `
bolts:
  greet: {run: python3 greet.py, inputs: [names], outputs: [text]}
  print: {use: stdout, inputs: [greet]}
  keep: {use: file, with: {path: kept.jsonl}, inputs: [greet]}
`
}

// save replaces a file in one step. A pause between emptying and filling it would count as a second edit.
func save(t *testing.T, p *testkit.Project, name, content string) {
	t.Helper()
	p.Write(".draft", content)
	if err := os.Rename(p.Path(".draft"), p.Path(name)); err != nil {
		t.Fatal(err)
	}
}

func TestWatchFollowsEditsGoodAndBad(t *testing.T) {
	p := testkit.NewProject(t, map[string]string{
		"topology.yaml": greeting("{use: file, with: {path: names.txt}}"), "greet.py": greeter(`"hello "`), "names.txt": "ada\n",
	})
	run, rests := p.Start("run", "--watch"), 0
	restsAfter := func(text string) {
		t.Helper()
		rests++
		run.WaitForOutput(text)
		run.WaitFor("the run's end", func() bool { return strings.Count(run.Stderr(), "Waiting for a change") == rests })
	}
	restsAfter("hello ada")
	save(t, p, "greet.py", greeter("(("))
	restsAfter("SyntaxError")
	save(t, p, "greet.py", greeter(`"hi "`))
	restsAfter("hi ada")
	save(t, p, "topology.yaml", greeting("{use: fil}"))
	restsAfter(`no built-in spout "fil"`)

	save(t, p, "topology.yaml", greeting("{pipe: 'while echo bo; do sleep 0.1; done'}"))
	run.WaitForOutput("hi bo")
	earlier := run.Descendants()
	save(t, p, "greet.py", greeter(`"ahoy "`))
	run.WaitForOutput("ahoy bo")
	for _, child := range earlier {
		if isComponent := strings.Contains(child.Command, "greet.py") || strings.Contains(child.Command, "echo bo"); isComponent &&
			slices.ContainsFunc(run.Descendants(), func(now proctree.Info) bool { return now.PID == child.PID }) {
			t.Errorf("%s outlives its run", child.Command)
		}
	}
	if restarts := strings.Count(run.Interrupt().WantStatus(0).Stderr, "changed; starting again"); restarts != 5 {
		t.Errorf("5 edits made %d restarts", restarts)
	}
}

func TestWatchRefusesInputThatCannotBeReadAgain(t *testing.T) {
	p := testkit.NewProject(t, map[string]string{"topology.yaml": greeting(`{use: file, with: {path: "-"}}`), "greet.py": ""})
	p.Run("run", "--watch").WantStatus(2).WantStderr("cannot read standard input again")
	p.RunProgram("mkfifo", "queue").WantStatus(0)
	p.Write("topology.yaml", greeting("{use: file, with: {path: queue}}"))
	p.Run("run", "--watch").WantStatus(2).WantStderr("named pipe")
}

func TestWatchGivesUpPortsBetweenRuns(t *testing.T) {
	spout, sink := testkit.FreePort(t), testkit.FreePort(t)
	p := testkit.NewProject(t, map[string]string{
		"topology.yaml": greeting(fmt.Sprintf("{use: socket, with: {listen: %d}}", spout)) +
			fmt.Sprintf("  push: {use: sse, with: {listen: %d}, inputs: [greet]}\n", sink),
		"greet.py": greeter(`"hello "`),
	})
	run := p.Start("run", "--watch")
	answers := func(text string) {
		run.WaitFor(text, func() bool {
			if connection, err := new(net.Dialer).DialContext(t.Context(), "tcp", fmt.Sprint("127.0.0.1:", spout)); err == nil {
				_, _ = fmt.Fprintln(connection, "ada")
				_ = connection.Close()
			}
			return strings.Contains(run.Stdout(), text) || strings.Contains(run.Stderr(), "Waiting for a change")
		})
	}
	answers("hello ada")
	save(t, p, "greet.py", greeter(`"hi "`))
	answers("hi ada")
	run.Interrupt().WantStatus(0).WantStdout("hi ada")
}
