package main

import (
	"bytes"
	"encoding/json"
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
	{"10kb", "Tuples of 10 KB", largeTuples(10_000, 100, 1000).bench},
	{"1mb", "Tuples of 1 MB", largeTuples(1_000_000, 8000, 16).bench},
	{"chain", "A chain of five stages", chain.bench},
	{"fan-out", "Fan-out to 32 tasks", fanOut.bench},
	{"skew", "A skewed key", skew.bench},
}

var wordCountJob = job{Steps: []step{{"split", 1, false}}, InFlight: 10_000}

// countWords enters an engine with a multiple of the standard input, chosen so that its run lasts some seconds.
func (b *bench) countWords(e engine, multiple float64) entrant {
	return b.enter(e, func(t *trial) [][]float64 {
		s, usage := runJob(t, e, wordCountJob, b.corpus.input(t, int(float64(b.words)*multiple)))
		return s.costs(usage)
	})
}

func (b *bench) stormWithPystorm() entrant {
	return b.countWords(b.stormEngine("pystorm", pystormProgram), 0.25)
}

func benchPeers(b *bench) {
	run := rainbandRun("topology.yaml")
	python := b.wholeCosts(rainbandEngine.name, run, nil)
	batch := b.wholeCosts("Rainband, Python SDK with process_batch", run, func(t *trial, p *testkit.Project) {
		t.editTopology(p, "split.py", "batch_split.py")
		t.editTopology(p, "count.py", "batch_count.py")
	})
	golang := b.wholeCosts("Rainband, Go SDK", run, inLanguage(".go", compiled))
	loop := b.wholeCosts("One plain Python loop", plainLoop, nil)
	withPystorm, withStormPy := b.stormWithPystorm(), b.countWords(b.stormEngine("storm.py", stormPyProgram), 0.1)
	// The queues hold all that can be pending. With smaller ones, a run that batches has been seen not to end.
	java := b.countWords(b.stormEngine("Java bolts (no Python)", javaProgram,
		"topology.producer.batch.size=1000", "topology.max.spout.pending=5000", "topology.executor.receive.buffer.size=131072"), 4)
	figures := b.race(costMeasures("words"), python, batch, golang, loop, withPystorm, withStormPy, java,
		b.countWords(flinkProcess, 0.5), b.countWords(flinkThread, 0.5), b.countWords(bytewaxOne, 4), b.countWords(bytewaxTwo, 4),
		b.countWords(pathwayOne, 1), b.countWords(pathwayTwo, 1), b.countWords(pathwayNative, 1))

	rate, memory := figures[0], figures[2]
	ours, storm := rate[python.name], fastest(rate[withPystorm.name], rate[withStormPy.name])
	b.stormRate = storm
	b.report.atLeast("Python SDK against Storm with its faster Python library", ours.over(storm), 50)
	b.report.atLeast("Python SDK against PyFlink's faster mode", ours.over(fastest(rate[flinkProcess.name], rate[flinkThread.name])), 10)
	b.report.atLeast("Python SDK against Bytewax", ours.over(fastest(rate[bytewaxOne.name], rate[bytewaxTwo.name])), 2)
	b.report.atLeast("Python SDK against Pathway with Python functions", ours.over(fastest(rate[pathwayOne.name], rate[pathwayTwo.name])), 2)
	b.report.atLeast("Python SDK against the plain loop, per tuple", ours.over(rate[loop.name]), 0.5)
	b.report.atLeast("Python SDK against the plain loop, with process_batch", rate[batch.name].over(rate[loop.name]), 1)
	b.report.atLeast("Go SDK against Storm with Java bolts", rate[golang.name].over(rate[java.name]), 2)
	b.report.atMost("Memory of all processes against Storm's, with pystorm", memory[python.name].over(memory[withPystorm.name]), 0.2)
}

// wholeCosts is wholeCount with every measure. Its start-up is the whole command on a hundred words.
func (b *bench) wholeCosts(name string, c command, adapt func(*trial, *testkit.Project)) entrant {
	return b.enter(engine{name: name, tool: "python"}, func(t *trial) [][]float64 {
		p, in := t.project("sdk"), b.corpus.input(t, 4*b.words)
		if adapt != nil {
			adapt(t, p)
		}
		startup := b.warmRun(t, p, c, b.corpus.input(t, warmUpWords)).Elapsed
		r := startCommand(t, p, c(t, in)...)
		result := r.Wait().WantStatus(0)
		t.check(in.perWord.differs(printedCounts(t, result.Stdout)))
		return stretch{from: r.since, to: r.since.Add(result.Elapsed), items: float64(in.words), startup: startup}.costs(r.usage)
	})
}

// runJob runs a job on a file, checks its counts, and returns the stretch that follows its start-up.
func runJob(t *trial, e engine, j job, in *input) (stretch, *usage) {
	j.Input = in.path
	p := j.project(t)
	if e.atEnd {
		writeHalves(t, p, in, e.presplit)
		r := e.start(t, p, j)
		r.finish(in)
		return readSpans(t, p, in, r.since), r.usage
	}
	m := newMeter(t, p, in)
	r := e.start(t, p, j)
	r.finish(in)
	first, rates := m.read()
	return stretch{m.warm, m.last, float64(in.words - m.marks[1]), rates, first.Sub(r.since)}, r.usage
}

// writeHalves gives each of two workers a file to read.
func writeHalves(t *trial, p *testkit.Project, in *input, wordPerLine bool) {
	content, err := os.ReadFile(in.path)
	t.check(err)
	if wordPerLine {
		content = bytes.Join(bytes.Fields(content), []byte("\n"))
	}
	middle := len(content)/2 + bytes.IndexByte(content[len(content)/2:], '\n') + 1
	p.Write("parts/0.txt", string(content[:middle]))
	p.Write("parts/1.txt", string(content[middle:]))
}

// readSpans joins and checks what each process reported through Span in job.py.
func readSpans(t *trial, p *testkit.Project, in *input, since time.Time) stretch {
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
	return stretch{from: from, to: time.Unix(0, last), items: float64(in.words), startup: from.Sub(since)}
}
