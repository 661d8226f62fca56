package main

import (
	"fmt"
	"os"
	"strings"
	"time"

	"rainband/tests/testkit"
)

var recordsPerSecond = unit{" records/s", 0}

// transfer is one direction of one connector: moving the lines of an input to or from a server.
type transfer struct {
	name string
	// prepare readies a place on the server, and returns the built-in's `use` and `with` for it.
	prepare func(t *trial, place string, lines []string) string
	bare    func(t *trial, place string, lines []string)
	// stored counts the records at a place. It is nil for a spout, whose output is checked.
	stored func(t *trial, place string) int
}

// withServer runs contests on a server that they share, and reports it if that cannot start.
func (b *bench) withServer(name string, contests func(t *trial)) {
	if err := b.try(contests); err != nil {
		b.report.failed = true
		b.report.table(figure{name: name, unit: recordsPerSecond, err: err})
	}
}

// compare holds a connector to half the rate of its bare loop. Each run has a new place on the server.
func (b *bench) compare(words int, x transfer) {
	side := func(name string, move func(t *trial, place, builtin string, in *input, lines []string) time.Duration) contestant {
		return contestant{name, min(b.runs, 3), func(t *trial) []float64 {
			in, place := b.corpus.input(t, words), fmt.Sprint("bench", time.Now().UnixNano())
			text, err := os.ReadFile(in.path)
			t.check(err)
			lines := testkit.Lines(string(text))
			took := move(t, place, x.prepare(t, place, lines), in, lines)
			if x.stored != nil && x.stored(t, place) != len(lines) {
				t.Fatalf("the server has %d records, not %d", x.stored(t, place), len(lines))
			}
			return []float64{float64(len(lines)) / took.Seconds()}
		}}
	}
	figures := b.contest(recordsPerSecond,
		side("Rainband, "+x.name, func(t *trial, _, builtin string, in *input, _ []string) time.Duration {
			if x.stored == nil {
				return timeSpout(t, builtin, in)
			}
			return timeSink(t, builtin, in)
		}),
		side("A bare loop", func(t *trial, place, _ string, _ *input, lines []string) time.Duration {
			began := time.Now()
			x.bare(t, place, lines)
			return time.Since(began)
		}),
	)
	b.report.atLeast(x.name+" against a bare loop", figures[0].over(figures[1]), 0.5)
}

// pairProject is a topology of a spout and a bolt, with the SDKs already unpacked.
func pairProject(t *trial, spout, bolt string) *testkit.Project {
	const layout = "name: bench\nspouts: {from: {%s}}\nbolts: {to: {%s, inputs: [from]}}\n"
	p := testkit.NewProject(t, map[string]string{
		"topology.yaml": fmt.Sprintf(layout, spout, bolt),
		"warm.yaml":     fmt.Sprintf(layout, "use: file, with: {path: warm.yaml}", "use: stdout"),
	})
	p.MustRun("run", "warm.yaml")
	return p
}

func timeSink(t *trial, sink string, in *input) time.Duration {
	return pairProject(t, fmt.Sprintf("use: file, with: {path: %q}", in.path), sink).MustRun("run", ".").Elapsed
}

// timeSpout ends the clock at the last write to stdout, since these spouts never end.
func timeSpout(t *trial, spout string, in *input) time.Duration {
	p := pairProject(t, spout+", outputs: [line]", "use: stdout")
	began := time.Now()
	run, size := p.StartProgram("sh", "-c", `exec "$0" run . >out`, testkit.Binary(t)), int64(0)
	run.WaitFor("every record", func() bool {
		before := size
		if out, err := os.Stat(p.Path("out")); err == nil {
			size = out.Size()
		}
		return size == before && strings.Count(p.Read("out"), "\n") >= in.lines // Reading a growing file would slow the run.
	})
	run.Interrupt().WantStatus(0)
	out, err := os.Stat(p.Path("out"))
	t.check(err)
	t.check(in.perLine.differs(printedField(t, p.Read("out"), "line")))
	return out.ModTime().Sub(began)
}
