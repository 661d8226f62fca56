package main

import (
	"strconv"

	"rainband/tests/testkit"
)

// library is a way to write Storm components.
type library struct {
	// folder is under components/.
	name, folder string
	// splits is the number of split tasks, on Storm and on Rainband alike.
	splits int
	guess  int
}

var (
	pystorm = library{name: "pystorm", folder: "pystorm", splits: 1, guess: pystormGuess}
	stormPy = library{name: "storm.py", folder: "storm", splits: 3, guess: stormPyGuess}
)

func benchClassic(b *bench) {
	storm := b.stormRate(stormPy)
	plain := b.onRainband("Rainband, Storm's storm.py", stormPy, false)
	shimmed := b.onRainband("Rainband, the storm.py of `rainband shims`", stormPy, true)
	rate := b.race(costMeasures("words")[:1], plain, shimmed, b.onRainband("Rainband, pystorm", pystorm, false))[0]
	b.report.atLeast("Storm's storm.py on Rainband against on Storm", rate[plain.name].over(storm), 2)
	b.report.atLeast("The same components with the shims against on Storm", rate[shimmed.name].over(storm), 20)
}

// onStorm enters the word count with a library's components on Storm.
func (b *bench) onStorm(lib library) entrant {
	return b.countWords(b.stormEngine(lib.name, func(t *trial, p *testkit.Project, s *step) string {
		script := s.Function + ".py"
		t.add(p, script, testkit.Path("bench", "components", lib.folder, script))
		t.add(p, "storm.py", testkit.StormLibraries(t)+"/storm.py")
		if s.Function == "split" {
			s.Tasks = lib.splits
		}
		return script
	}), b.corpus, lib.guess)
}

// stormRate prints and returns the rate of onStorm, which is measured only once.
func (b *bench) stormRate(lib library) figure {
	storm := b.onStorm(lib)
	if known, is := b.wordRates[storm.name]; is {
		b.report.table(known)
	} else {
		b.wordRates[storm.name] = b.race(costMeasures("words")[:1], storm)[0][storm.name]
	}
	return b.wordRates[storm.name]
}

// onRainband runs the components that onStorm runs, and measures them as an engine on a JVM is.
func (b *bench) onRainband(name string, lib library, shims bool) entrant {
	e := engine{name: name, tool: "python", metered: true, start: func(t *trial, p *testkit.Project, j job) running {
		for _, script := range []string{"split.py", "count.py"} {
			t.add(p, script, testkit.Path("bench", "components", lib.folder, script))
		}
		if shims {
			p.MustRun("shims", ".")
		} else {
			t.add(p, "storm.py", testkit.StormLibraries(t)+"/storm.py")
		}
		t.add(p, "topology.yaml", testkit.Path("bench", "components", "metered.yaml"))
		t.editTopology(p, "parallelism: 2", "parallelism: "+strconv.Itoa(lib.splits))
		return startCommand(t, p, testkit.Binary(t), "run", ".", "--var", "input="+j.Input)
	}}
	if shims {
		lib.guess = shimsGuess
	}
	return b.countWords(e, b.corpus, lib.guess)
}
