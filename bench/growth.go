package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"syscall"
	"time"

	"rainband/tests/testkit"
)

// growthFactor is how much larger the second input is, and growthBound how much more CPU time that may take.
const (
	growthFactor = 10
	growthBound  = 12
)

// feature is something whose cost should grow no faster than its input.
type feature struct {
	name string
	// shrink divides the number of tuples, for a feature whose items are something larger.
	shrink int
	// prepare sets up a project for n items, and returns the work to time, which checks its own output.
	prepare func(t *trial, p *testkit.Project, n int) func()
}

// flow is a topology in which the events of writeEvents reach four tasks of total.py.
type flow struct {
	// top has keys for the topology, and bolt for total.py. before, if set, is a bolt in front of that.
	top, before, bolt string
	// kind is total.py's argument, and input the rest of its input after `from`.
	kind, input string
	// copies is how often each tuple arrives, and short how many are missing from that.
	copies, short int
}

const byWord, byTime, toFirst = "fields: [word]", "fields: [at]", "grouping: global"

func (b *bench) features() []feature {
	grouping := func(name string, f flow) feature {
		f.input = "grouping: " + name + f.input
		return b.flow("Grouping `"+name+"`", f)
	}
	window := func(name, input, settings string, copies, short int) feature {
		return b.flow("Windows, "+name, flow{kind: "windows", input: input, bolt: "window: {" + settings + "}", copies: copies, short: short})
	}
	features := []feature{
		grouping("shuffle", flow{}), grouping("local-or-shuffle", flow{}), grouping("fields", flow{input: ", " + byWord}),
		grouping("partial-key", flow{}), grouping("all", flow{copies: 4}), grouping("global", flow{}),
		grouping("direct", flow{before: "run: python3 direct.py"}),
		b.flow("At-most-once", flow{top: "guarantee: at-most-once"}),
		b.flow("Exactly-once", flow{top: "guarantee: exactly-once"}),
		b.flow("At-least-once, a key of state for each tuple", statefulFlow("at-least-once")),
		b.flow("Exactly-once, a key of state for each tuple", statefulFlow("exactly-once")),
		window("tumbling", toFirst, "length: 10s, time: at", 1, 0),
		window("tumbling by key", byWord, "length: 10s, time: at", 1, 0),
		window("tumbling by key, in processing time", byWord, "length: 1s", 1, 0),
		window("sliding by key", byWord, "length: 20s, slide: 5s, time: at", 4, 0),
		window("count by key", byWord, "count: 100", 1, 0),
		window("sliding count", toFirst, "count: 100, slide: 25", 4, 75+50+25),
		window("session by key", byWord, "gap: 1s, time: at", 1, 0),
		b.flow("A pipe, `tsv`", flow{before: "pipe: cat, format: tsv"}),
		b.flow("A pipe, `jsonl`", flow{before: "pipe: cat, format: jsonl"}),
		b.flow("A pipe, `scope: all`", flow{before: "pipe: tac, format: tsv, scope: all"}),
	}
	return append(features, b.commands()...)
}

func statefulFlow(guarantee string) flow {
	return flow{top: "guarantee: " + guarantee, kind: "state", bolt: "state: true", input: byTime}
}

func (b *bench) flow(name string, f flow) feature {
	return feature{name, 1, func(t *trial, p *testkit.Project, n int) func() {
		b.writeEvents(t, p, n)
		p.Write("topology.yaml", f.topology())
		return func() {
			if got, want := printedTotal(t, p.MustRun("run", "--data-dir", "data").Stdout), max(f.copies, 1)*n-f.short; got != want {
				t.Fatalf("wrong output: the total is %d, not %d", got, want)
			}
		}
	}}
}

func (f flow) topology() string {
	before, from := "", "events"
	if f.before != "" {
		before, from = "  before: {inputs: [events], outputs: [word, at], "+f.before+"}\n", "before"
	}
	return fmt.Sprintf(`name: growth
%s
spouts:
  events: {use: file, outputs: [word, at], with: {path: events.jsonl, format: jsonl}}
bolts:
%s  total: {run: python3 total.py %s, parallelism: 4, inputs: [{from: %s, %s}], outputs: [total], %s}
  print: {use: stdout, inputs: [total]}
`, f.top, before, cmp.Or(f.kind, "tuples"), from, f.input, f.bolt)
}

// writeEvents writes the text's words, a millisecond apart.
func (b *bench) writeEvents(t *trial, p *testkit.Project, n int) {
	const epochMillis = 1_700_000_000_000
	var events bytes.Buffer
	words, encoder := b.corpus.wordPerLine().lines, json.NewEncoder(&events)
	for i := range n {
		t.check(encoder.Encode(struct {
			Word string `json:"word"`
			At   int    `json:"at"`
		}{words[i%len(words)], epochMillis + i}))
	}
	p.Write("events.jsonl", events.String())
}

func printedTotal(t *trial, stdout string) (total int) {
	for _, record := range testkit.Records[struct{ Total int }](t, stdout) {
		total += record.Total
	}
	return total
}

// commands are those whose work depends on the size of something.
func (b *bench) commands() []feature {
	// printing returns a command that must print a text n times.
	printing := func(t *trial, p *testkit.Project, text string, n int, args ...string) func() {
		return func() {
			if got := strings.Count(p.MustRun(args...).Stdout, text); got != n {
				t.Fatalf("wrong output: %q came %d times, not %d", text, got, n)
			}
		}
	}
	rejectAll := func(p *testkit.Project, n int) {
		p.Write("topology.yaml", flow{}.topology())
		p.Write("events.jsonl", strings.Repeat("{}\n", n))
	}
	return []feature{
		{"`validate`, bolts", 1000, func(t *trial, p *testkit.Project, n int) func() {
			text := []byte("name: growth\nspouts: {b0: {use: file, with: {path: total.py}}}\nbolts:\n")
			for i := range n {
				text = fmt.Appendf(text, "  b%d: {pipe: cat, inputs: [b%d], outputs: [line]}\n", i+1, i)
			}
			p.Write("topology.yaml", string(text))
			return printing(t, p, "-->", n, "validate", "--graph")
		}},
		{"`test`, tuples", 10, func(t *trial, p *testkit.Project, n int) func() {
			rejectAll(p, 1)
			p.Stdin = strings.NewReader(strings.Repeat(`["rain", 1]`+"\n", n))
			return printing(t, p, `"rain"`, n, "test", ".", "total", "--json")
		}},
		{"`bundle`, files", 100, func(t *trial, p *testkit.Project, n int) func() {
			rejectAll(p, 1)
			for i := range n {
				p.Write(fmt.Sprintf("lib/%d/%d.py", i/100, i), b.corpus.lines[i%len(b.corpus.lines)])
			}
			return func() { p.MustRun("bundle", "-o", t.TempDir()+"/growth.rbundle") }
		}},
		{"`state`, keys", 1, func(t *trial, p *testkit.Project, n int) func() {
			b.flow("", statefulFlow("exactly-once")).prepare(t, p, n)()
			return printing(t, p, "\n", n, "state", "growth", "total", "--data-dir", "data")
		}},
		{"`run`, dead letters", 10, func(_ *trial, p *testkit.Project, n int) func() {
			rejectAll(p, n)
			return func() { p.Run("run", "--data-dir", "data").WantStatus(3) }
		}},
		{"`dead-letters`, records", 10, func(t *trial, p *testkit.Project, n int) func() {
			rejectAll(p, n)
			p.Run("run", "--data-dir", "data").WantStatus(3)
			return printing(t, p, "has no key", n, "dead-letters", "growth", "--data-dir", "data", "--json")
		}},
	}
}

func benchGrowth(b *bench) {
	var rows [][]string
	worst := figure{unit: times, err: errNotMeasured}
	for _, f := range b.features() {
		if !b.entrants.MatchString(f.name) {
			continue
		}
		fmt.Fprintln(b.progress, f.name)
		n := max(b.words/20/f.shrink, 1)
		small, _ := b.cost(f, n)
		large, elapsed := b.cost(f, growthFactor*n)
		growth := large.over(small)
		if growth.err != nil {
			b.report.table(figure{name: f.name, err: growth.err})
			continue
		}
		if worst.err != nil || growth.median() > worst.median() {
			worst = growth
		}
		rows = append(rows, []string{
			f.name, unit{}.number(float64(n)), milliseconds.format(small.median()), milliseconds.format(large.median()),
			times.format(growth.median()), unit{"/s", 0}.format(float64(growthFactor*n) / elapsed.Seconds()),
		})
	}
	b.report.markdown([]string{"Feature", "Items", "CPU time", "At ten times that", "Growth", "Rate at ten times"}, rows)
	b.report.atMost("The steepest growth of CPU time at ten times the input", worst, growthBound)
}

// cost returns the CPU milliseconds of a feature's command and all its children, and how long it took.
func (b *bench) cost(f feature, n int) (cpu figure, elapsed time.Duration) {
	cpu.err = b.try(func(t *trial) {
		p := t.project("growth")
		p.MustRun("exec", "--", "true") // unpacks the SDKs
		work := f.prepare(t, p, n)
		before, began := childrenCPU(t), time.Now()
		work()
		cpu.samples, elapsed = []float64{millis(childrenCPU(t) - before)}, time.Since(began)
	})
	return cpu, elapsed
}

func childrenCPU(t *trial) time.Duration {
	var used syscall.Rusage
	t.check(syscall.Getrusage(syscall.RUSAGE_CHILDREN, &used))
	return time.Duration(used.Utime.Nano() + used.Stime.Nano())
}
