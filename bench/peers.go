package main

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"time"

	"rainband/tests/testkit"
)

// peerBenchmarks run only when they are named, since they need the peers.
var peerBenchmarks = []benchmark{
	{"peers", "Word count against the peers", benchPeers},
	{"latency", "Latency at half of Storm's top rate", benchLatency},
	{"events", "JSON events: parsed, filtered, enriched, and counted by key and window", events.bench},
	{"10kb", "Tuples of 10 KB", tenKilobytes.bench},
	{"1mb", "Tuples of 1 MB", oneMegabyte.bench},
	{"chain", "A chain of five stages", chain.bench},
	{"fan-out", "Fan-out to 32 tasks", fanOut.bench},
	{"skew", "A skewed key", skew.bench},
}

var wordCountJob = job{Steps: []step{{"split", 1, false}}, InFlight: 10_000}

// Roughly how many words a second engines count on two cores. They only size a first run.
const (
	pystormGuess = 70_000
	stormPyGuess = 55_000
	shimsGuess   = 1_500_000
	flinkGuess   = 80_000
	javaGuess    = 2_500_000
	trialGuess   = 200_000
)

// countWords enters an engine in the word count.
func (b *bench) countWords(e engine, c *corpus, guess int) entrant {
	return b.sized(e, c, b.stretch, c.linesFor(guess), func(t *trial, lines int) stretch {
		s, _ := runJob(t, e, wordCountJob, c, lines)
		return s
	})
}

func benchPeers(b *bench) {
	run, text := rainbandRun("topology.yaml"), b.corpus
	python := b.wholeCosts(rainbandEngine.name, run, nil)
	batch := b.wholeCosts("Rainband, Python SDK with process_batch", run, func(t *trial, p *testkit.Project) {
		t.editTopology(p, "split.py", "batch_split.py")
		t.editTopology(p, "count.py", "batch_count.py")
	})
	golang := b.wholeCosts("Rainband, Go SDK", run, inLanguage(".go", compiled))
	loop := b.wholeCosts("One plain Python loop", plainLoop, nil)
	withPystorm, withStormPy := b.onStorm(pystorm), b.onStorm(stormPy)
	// The queues hold all that can be pending. With smaller ones, a run that batches has been seen not to end.
	java := b.countWords(b.stormEngine("Java bolts (no Python)", javaProgram,
		"topology.producer.batch.size=1000", "topology.max.spout.pending=5000", "topology.executor.receive.buffer.size=131072"), text, javaGuess)
	figures := b.race(costMeasures("words"), python, batch, golang, loop, withPystorm, withStormPy, java,
		b.countWords(flinkProcess, text, flinkGuess), b.countWords(flinkThread, text, flinkGuess),
		b.countWords(bytewaxOne, text, trialGuess), b.countWords(bytewaxTwo, text, trialGuess),
		b.countWords(pathwayOne, text, trialGuess), b.countWords(pathwayTwo, text, trialGuess),
		b.countWords(pathwayNative, text.wordPerLine(), trialGuess))

	rate, memory := figures[0], figures[2]
	maps.Copy(b.wordRates, rate)
	ours, storm := rate[python.name], fastest(rate[withPystorm.name], rate[withStormPy.name])
	flink := fastest(rate[flinkProcess.name], rate[flinkThread.name])
	bytewax := fastest(rate[bytewaxOne.name], rate[bytewaxTwo.name])
	pathway := fastest(rate[pathwayOne.name], rate[pathwayTwo.name])
	b.drawChart(
		panel{"Word count, with the steps in Python", []figure{ours, rate[batch.name], bytewax, pathway, flink, storm}},
		panel{"With compiled steps", []figure{rate[golang.name], rate[java.name]}})
	b.report.atLeast("Python SDK against Storm with its faster Python library", ours.over(storm), 50)
	b.report.atLeast("Python SDK against PyFlink's faster mode", ours.over(flink), 10)
	b.report.atLeast("Python SDK against Bytewax", ours.over(bytewax), 2)
	b.report.atLeast("Python SDK against Pathway with Python functions", ours.over(pathway), 2)
	b.report.atLeast("Python SDK against the plain loop, per tuple", ours.over(rate[loop.name]), 0.5)
	b.report.atLeast("Python SDK against the plain loop, with process_batch", rate[batch.name].over(rate[loop.name]), 1)
	b.report.atLeast("Go SDK against Storm with Java bolts", rate[golang.name].over(rate[java.name]), 2)
	b.report.atMost("Memory of all processes against Storm's, with pystorm", memory[python.name].over(memory[withPystorm.name]), 0.2)
}

// wholeCosts is wholeCount with every measure. Its start-up is the whole command on a hundred words, and is left out of
// its rate, as the peers' is.
func (b *bench) wholeCosts(name string, c command, adapt func(*trial, *testkit.Project)) entrant {
	return b.sized(engine{name: name, tool: "python"}, b.corpus, b.stretch, b.corpus.linesFor(trialGuess), func(t *trial, lines int) stretch {
		p := t.project("sdk")
		in := b.corpus.cut(t, lines, filepath.Join(t.TempDir(), "input.txt"))
		if adapt != nil {
			adapt(t, p)
		}
		startup := b.warmRun(t, p, c, b.corpus.input(t, warmUpWords)).Elapsed
		r := startCommand(t, p, c(t, in)...)
		result := r.Wait().WantStatus(0)
		t.check(in.perWord.differs(printedCounts(t, result.Stdout)))
		from := r.since.Add(min(startup, result.Elapsed/2)) // Only a trial run is so short.
		return stretch{from: from, to: r.since.Add(result.Elapsed), items: float64(in.words), startup: startup, usage: r.usage}
	})
}

// runJob runs a job on some lines of a corpus, checks its counts, and returns the stretch that follows its start-up.
func runJob(t *trial, e engine, j job, c *corpus, lines int) (stretch, *input) {
	j.Input = filepath.Join(t.TempDir(), "input.txt")
	p, paths := j.project(t), []string{j.Input}
	if e.halves {
		t.check(os.Mkdir(p.Path("parts"), 0o750))
		paths = []string{p.Path("parts", "0.txt"), p.Path("parts", "1.txt")}
	}
	in := c.cut(t, lines, paths...)
	m := newMeter(t, p, in)
	r := e.start(t, p, j)
	r.finish(in)
	r.usage.stop()
	if !e.metered {
		return readSpans(t, p, in, r), in
	}
	first, rates := m.read()
	return stretch{m.warm, m.last, float64(in.words - m.marks[1]), rates, first.Sub(r.since), r.usage}, in
}

// readSpans joins and checks what each process reported through Span in job.py.
func readSpans(t *trial, p *testkit.Project, in *input, r running) stretch {
	paths, err := filepath.Glob(p.Path("span-*.json"))
	t.check(err)
	counts, first, last := tally{}, time.Now().UnixNano(), int64(0)
	for _, path := range paths {
		var span struct {
			First, Last int64
			Counts      tally
		}
		t.check(json.Unmarshal([]byte(p.Read(filepath.Base(path))), &span))
		for key, count := range span.Counts {
			counts[key] += count
		}
		if last = max(last, span.Last); span.First != 0 {
			first = min(first, span.First)
		}
	}
	t.check(in.perWord.differs(counts))
	from := time.Unix(0, first)
	return stretch{from: from, to: time.Unix(0, last), items: float64(in.words), startup: from.Sub(r.since), usage: r.usage}
}
