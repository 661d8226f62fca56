package main

import (
	"strings"
	"time"

	"rainband/tests/testkit"
)

// warmUpWords is the size of the untimed run that unpacks the SDKs and fills the system's caches.
const warmUpWords = 100

// command gives the arguments with which a project's program works on an input.
type command func(t *trial, in *input) []string

// rainbandRun is `rainband run` on a topology file of the project.
func rainbandRun(file string) command {
	return func(t *trial, in *input) []string {
		return []string{testkit.Binary(t), "run", file, "--var", "input=" + in.path}
	}
}

// warmStart runs a command on a few lines, and then starts it on the real input.
func (b *bench) warmStart(t *trial, p *testkit.Project, c command, in *input) (*testkit.Process, time.Time) {
	argv := c(t, b.corpus.input(t, warmUpWords))
	p.RunProgram(argv[0], argv[1:]...).WantStatus(0)
	argv = c(t, in)
	started := time.Now()
	return p.StartProgram(argv[0], argv[1:]...), started
}

// warmRun is warmStart to the command's successful end.
func (b *bench) warmRun(t *trial, p *testkit.Project, c command, in *input) testkit.Result {
	process, _ := b.warmStart(t, p, c, in)
	return process.Wait().WantStatus(0)
}

// printedCounts adds up lines of the form {"word": …, "count": …}.
func printedCounts(t *trial, stdout string) tally {
	counts := tally{}
	for _, record := range testkit.Records[struct {
		Word  string
		Count int
	}](t, stdout) {
		counts[record.Word] += record.Count
	}
	return counts
}

// printedField counts the values of one field in lines of JSON.
func printedField(t *trial, stdout, field string) tally {
	counts := tally{}
	for _, record := range testkit.Records[map[string]string](t, stdout) {
		counts[record[field]]++
	}
	return counts
}

// editTopology changes the one place in a project's topology that holds old.
func (t *trial) editTopology(p *testkit.Project, old, replacement string) {
	const name = "topology.yaml"
	content := p.Read(name)
	if strings.Count(content, old) != 1 {
		t.Fatalf("%s should hold %q once", name, old)
	}
	p.Write(name, strings.Replace(content, old, replacement, 1))
}

func millis(d time.Duration) float64 { return d.Seconds() * 1000 }
