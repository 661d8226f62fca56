package main

import (
	"strconv"

	"rainband/tests/testkit"
)

// library is a way to write Storm components, and names their folder under components/.
type library struct {
	folder string
	// splits is the number of split tasks, on Storm and on Rainband alike.
	splits int
	// shrink divides the size of the input, to keep a slow library's run short.
	shrink int
}

var (
	pystorm = library{folder: "pystorm", splits: 1, shrink: 1}
	stormPy = library{folder: "storm", splits: 3, shrink: 2}
)

// project holds the library's components, and Storm's own storm.py.
func (l library) project(t *trial) *testkit.Project {
	p := t.project(l.folder)
	t.add(p, "storm.py", testkit.StormLibraries(t)+"/storm.py")
	return p
}

func benchClassic(b *bench) {
	figures := b.contest(wordsPerSecond,
		b.onStorm("Apache Storm, Storm's storm.py", stormPy),
		b.onRainband("Rainband, Storm's storm.py", stormPy, false),
		b.onRainband("Rainband, the storm.py of `rainband shims`", stormPy, true),
		b.onRainband("Rainband, pystorm", pystorm, false),
	)
	b.report.atLeast("Storm's storm.py on Rainband against on Storm", figures[1].over(figures[0]), 2)
	b.report.atLeast("The same components with the shims against on Storm", figures[2].over(figures[0]), 20)
}

// onRainband runs the components that onStorm runs, and measures them in the same way.
func (b *bench) onRainband(name string, lib library, shims bool) contestant {
	return contestant{name, 1, func(t *trial) []float64 {
		p, words := lib.project(t), b.words/lib.shrink
		if shims {
			p, words = t.project(lib.folder), b.words
			p.MustRun("shims", ".")
		}
		t.add(p, "topology.yaml", testkit.Path("bench", "components", "metered.yaml"))
		t.editTopology(p, "parallelism: 2", "parallelism: "+strconv.Itoa(lib.splits))
		in := b.corpus.input(t, words)
		meter := newMeter(t, p, in)
		p.MustRun("run", ".", "--var", "input="+in.path)
		_, rates := meter.read()
		return rates
	}}
}
