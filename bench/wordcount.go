package main

import (
	"path/filepath"
	"strings"
	"time"

	"rainband/tests/testkit"
)

// The word count, file to split to count, as whole commands.

func plainLoop(_ *trial, in *input) []string { return []string{"python3", "plain.py", in.path} }

func benchWordCount(b *bench) {
	figures := b.contest(wordsPerSecond,
		b.wholeCount("Rainband, Python SDK", rainbandRun("topology.yaml"), nil),
		b.wholeCount("One plain Python loop", plainLoop, nil),
	)
	b.report.atLeast("Python SDK against the plain loop", figures[0].over(figures[1]), 0.35)
	b.report.atLeast("Python SDK against Storm with pystorm", figures[0].over(b.stormRate(pystorm)), 20)
}

// inLanguage replaces both steps. install puts a step's source file in the project, and returns its command.
func inLanguage(extension string, install func(t *trial, p *testkit.Project, source string) string) func(*trial, *testkit.Project) {
	return func(t *trial, p *testkit.Project) {
		t.editTopology(p, "python3 split.py", install(t, p, testkit.Path("examples", "languages", "split"+extension)))
		t.editTopology(p, "python3 count.py", install(t, p, testkit.Path("bench", "components", "languages", "count"+extension)))
	}
}

func script(t *trial, p *testkit.Project, source string) string {
	t.add(p, filepath.Base(source), source)
	return map[string]string{".js": "node ", ".rb": "ruby "}[filepath.Ext(source)] + filepath.Base(source)
}

func compiled(_ *trial, p *testkit.Project, source string) string {
	name := strings.TrimSuffix(filepath.Base(source), ".go")
	p.RunProgram("go", "-C", testkit.Path(), "build", "-o", p.Path(name), source).WantStatus(0)
	return "./" + name
}

func benchSDKs(b *bench) {
	figures := b.contest(wordsPerSecond,
		b.wholeCount("Python", rainbandRun("topology.yaml"), nil),
		b.wholeCount("Node", rainbandRun("topology.yaml"), inLanguage(".js", script)),
		b.wholeCount("Go", rainbandRun("topology.yaml"), inLanguage(".go", compiled)),
		b.wholeCount("Ruby", rainbandRun("topology.yaml"), inLanguage(".rb", script)),
	)
	b.report.atLeast("Node against Python", figures[1].over(figures[0]), 1)
	b.report.atLeast("Go against Python", figures[2].over(figures[0]), 1)
	b.report.atLeast("Ruby against Python", figures[3].over(figures[0]), 0.5)
}

// wholeCount times a command that prints the counts, from its start to its exit. adapt may change its project first.
func (b *bench) wholeCount(name string, c command, adapt func(*trial, *testkit.Project)) contestant {
	return contestant{name, b.runs, func(t *trial) []float64 {
		p, in := t.project("sdk"), b.corpus.input(t, b.words)
		if adapt != nil {
			adapt(t, p)
		}
		result := b.warmRun(t, p, c, in)
		t.check(in.perWord.differs(printedCounts(t, result.Stdout)))
		return []float64{float64(in.words) / result.Elapsed.Seconds()}
	}}
}

func benchStartup(b *bench) {
	figures := b.contest(milliseconds, contestant{"File, Python split, stdout", b.runs, func(t *trial) []float64 {
		in := b.corpus.input(t, b.words/10)
		process, started := b.warmStart(t, t.project("sdk"), rainbandRun("words.yaml"), in)
		for process.Stdout() == "" && !process.Exited() && time.Since(started) < testkit.Patience {
			time.Sleep(time.Millisecond)
		}
		waited := time.Since(started)
		t.check(in.perWord.differs(printedField(t, process.Wait().WantStatus(0).Stdout, "word")))
		return []float64{millis(waited)}
	}})
	b.report.atMost("First output", figures[0], 300)
}

func benchMemory(b *bench) {
	figures := b.contest(megabytes,
		b.peakMemory("The standard input", b.words, "count.py"),
		b.peakMemory("Ten times the input", 10*b.words, "count.py"),
		b.peakMemory("Ten times the input, with a stalled bolt", 10*b.words, "stalled_count.py"),
	)
	b.report.atMost("Worker's memory at ten times the input", figures[1], 150)
	b.report.atMost("Worker's memory with a stalled bolt", figures[2], 150)
}

func (b *bench) peakMemory(name string, words int, countScript string) contestant {
	return contestant{name, 1, func(t *trial) []float64 {
		p, in := t.project("sdk"), b.corpus.input(t, words)
		t.editTopology(p, "count.py", countScript)
		argv := rainbandRun("topology.yaml")(t, in)
		process := p.StartProgram(argv[0], argv[1:]...)
		var peak float64
		process.WaitFor("the end of the run", func() bool {
			peak = max(peak, resident(t, process.PID()))
			return process.Exited()
		})
		t.check(in.perWord.differs(printedCounts(t, process.Wait().WantStatus(0).Stdout)))
		return []float64{peak}
	}}
}
