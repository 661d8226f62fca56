// Package servers tests the kafka, redis and sql built-ins against real servers.
package servers

import (
	"fmt"
	"strings"
	"testing"

	"rainband/tests/testkit"
)

const (
	atLeastOnce = "at-least-once"
	exactlyOnce = "exactly-once"
	// outageReport ends what a task logs while it waits for a server.
	outageReport = "trying again"
	// load is how many records a test of faults sends.
	load = 6000
)

// relay passes tuples on slowly enough for a fault to fall among them. While the file brake exists, it crawls through
// the last thousand. If it stopped altogether, so would the checkpoints.
const relay = `import os, time
from rainband import Bolt

class Relay(Bolt):
    def process(self, tup):
        time.sleep(0.0005)
        if os.path.exists("brake") and int(tup.values[0]) >= 5000:
            time.sleep(0.1)
        self.emit(tup.values)

Relay().run()
`

// pipeline is a topology of a spout and a sink, each given as the inside of a YAML mapping.
func pipeline(guarantee, spout, sink string) string {
	head := "name: test\nconfig: {topology.state.checkpoint.interval.ms: 100, rainband.outage.give.up.secs: 600}\n"
	if guarantee != "" {
		head += "guarantee: " + guarantee + "\n"
	}
	if !strings.Contains(sink, "inputs:") {
		sink += ", inputs: [source]"
	}
	return fmt.Sprintf("%sspouts:\n  source: {%s}\nbolts:\n  sink: {%s}\n", head, spout, sink)
}

// slowPipeline has a relay of the field n between them. The sink's timeout is shorter than most outages.
func slowPipeline(guarantee, spout, sink string) string {
	return pipeline(guarantee, spout, sink+", timeout: 3s, inputs: [relay]") +
		"  relay: {run: python3 relay.py, inputs: [source], outputs: [n], batch: {max: 100}}\n"
}

func project(t *testing.T, topology string, input ...string) *testkit.Project {
	t.Helper()
	return testkit.NewProject(t, map[string]string{"topology.yaml": topology, "relay.py": relay, "in.jsonl": strings.Join(input, "\n")})
}

// fromFile is a spout of the project's input.
func fromFile(fields string) string {
	return "use: file, with: {path: in.jsonl, format: jsonl}, outputs: [" + fields + "]"
}

// numbers returns {"n":from} and so on, up to but without to.
func numbers(from, to int) (records []string) {
	for n := from; n < to; n++ {
		records = append(records, fmt.Sprintf(`{"n":%d}`, n))
	}
	return records
}

// run is the arguments of a run whose dead letters [letters] reads.
func run() []string { return []string{"run", ".", "--dead-letters", "dead.jsonl"} }

var resumable = []string{"run", ".", "--data-dir", "data"}

func letters(t *testing.T, p *testkit.Project) (causes []string) {
	t.Helper()
	for _, letter := range testkit.Records[struct{ Cause string }](t, p.Read("dead.jsonl")) {
		causes = append(causes, letter.Cause)
	}
	return causes
}

// wantLetters takes part of the cause of each dead letter, in any order.
func wantLetters(t *testing.T, p *testkit.Project, parts ...string) {
	t.Helper()
	causes := letters(t, p)
	want(t, "dead letters", len(causes), len(parts))
	for _, part := range parts {
		if !strings.Contains(strings.Join(causes, "\n"), part) {
			t.Errorf("no dead letter says %q: %q", part, causes)
		}
	}
}

func want[T comparable](t *testing.T, what string, got, wanted T) {
	t.Helper()
	if got != wanted {
		t.Errorf("%s: got %v, want %v", what, got, wanted)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func distinct(records []string) int {
	seen := map[string]bool{}
	for _, record := range records {
		seen[record] = true
	}
	return len(seen)
}

// wantAll checks that each of count records arrived, and under exactly-once that none did twice.
func wantAll(t *testing.T, guarantee string, records []string, count int) {
	t.Helper()
	want(t, "different records", distinct(records), count)
	if guarantee == exactlyOnce {
		want(t, "records", len(records), count)
	}
}

// refused checks that a run fails at its start with a message, and shows no password.
func refused(t *testing.T, topology string, status int, message string) {
	t.Helper()
	result := project(t, topology, `{"n":1}`).Run(run()...).WantStatus(status).WantStderr(message)
	if strings.Contains(result.Stdout+result.Stderr, "hunter") {
		t.Errorf("the password is shown: %s", result.Stderr)
	}
}

// killRepeatedly starts a run, and kills it each time that progress has grown. It returns the run that follows.
func killRepeatedly(t *testing.T, p *testkit.Project, progress func() int, before func(round int)) *testkit.Process {
	t.Helper()
	const kills = 4
	for round := 0; ; round++ {
		if before != nil {
			before(round)
		}
		seen, running := progress(), p.Start(resumable...)
		if round == kills {
			return running
		}
		running.WaitFor("progress", func() bool { now := progress(); return now > seen || now >= load })
		running.Kill()
	}
}

type restartable interface {
	Kill()
	Start()
}

// intoOutage starts a run of a finite input, and kills the server after some progress but before the end.
func intoOutage(p *testkit.Project, args []string, server restartable, progress func() int) *testkit.Process {
	p.Write("brake", "")
	running := p.Start(args...)
	running.WaitFor("progress", func() bool { return progress() > 0 })
	server.Kill()
	p.RunProgram("rm", "brake").WantStatus(0)
	running.WaitForOutput(outageReport)
	return running
}

// offerTwice crashes a run of a finite input while an outage keeps a committed checkpoint from being
// published, and ends it from there twice. To the server, the second time is a crash between publishing
// the checkpoint and noting that it had; no new tuple reaches the sink then.
func offerTwice(p *testkit.Project, server restartable, progress func() int) {
	intoOutage(p, resumable, server, progress).Kill()
	server.Start()
	p.RunProgram("cp", "-R", "data", "copy").WantStatus(0)
	p.MustRun(resumable...)
	p.Write("relay.py", "from rainband import Bolt\nclass Drop(Bolt):\n    def process(self, tup): pass\nDrop().run()\n")
	p.MustRun("run", ".", "--data-dir", "copy")
}
