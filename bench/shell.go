package main

import (
	"strconv"
	"strings"

	"rainband/tests/testkit"
)

const pipeCommand = "pipe: cat"

func benchPipe(b *bench) {
	for _, filter := range []string{"tr A-Z a-z", "awk '{ print tolower($0) }'"} {
		program, _, _ := strings.Cut(filter, " ")
		figures := b.contest(linesPerSecond,
			b.filterOnRainband("Rainband, `pipe: "+filter+"`", "pipe: "+strconv.Quote(filter), 5*b.words, lowerASCII),
			b.bareFilter("Bare `"+program+"`", filter+` <"$1"`, 5*b.words, lowerASCII),
		)
		bound := 300_000.0
		if figures[1].err == nil {
			bound = min(bound, figures[1].median()/4)
		}
		b.report.atLeast("Pipe bolt around "+program, figures[0], bound)
	}
}

func benchBash(b *bench) {
	same := func(r rune) rune { return r }
	figures := b.contest(linesPerSecond,
		b.filterOnRainband("Rainband, a Bash bolt", "run: bash copy.sh", b.words/2, same),
		b.bareFilter("A bare `while read` loop on a pipe", `cat "$1" | bash loop.sh`, b.words/2, same),
	)
	b.report.atLeast("Bash bolt against the bare loop", figures[0].over(figures[1]), 0.4)
}

func lowerASCII(r rune) rune {
	if 'A' <= r && r <= 'Z' {
		return r + 'a' - 'A'
	}
	return r
}

// filterOnRainband times a topology of a file, the given bolt and stdout.
func (b *bench) filterOnRainband(name, bolt string, words int, change func(rune) rune) contestant {
	return b.filter(name, words, change, func(t *trial, p *testkit.Project, in *input) (testkit.Result, tally) {
		t.editTopology(p, pipeCommand, bolt)
		result := b.warmRun(t, p, rainbandRun("topology.yaml"), in)
		return result, printedField(t, result.Stdout, "line")
	})
}

// bareFilter times a shell command that reads the file $1.
func (b *bench) bareFilter(name, script string, words int, change func(rune) rune) contestant {
	return b.filter(name, words, change, func(t *trial, p *testkit.Project, in *input) (testkit.Result, tally) {
		result := b.warmRun(t, p, func(_ *trial, in *input) []string { return []string{"sh", "-c", script, "sh", in.path} }, in)
		lines := tally{}
		for _, line := range testkit.Lines(result.Stdout) {
			lines[line]++
		}
		return result, lines
	})
}

// filter checks that run prints every line, with change applied to its characters.
func (b *bench) filter(
	name string, words int, change func(rune) rune, run func(*trial, *testkit.Project, *input) (testkit.Result, tally),
) contestant {
	return contestant{name, min(b.runs, 3), func(t *trial) []float64 {
		p, in := t.project("shell"), b.corpus.input(t, words)
		p.Setenv("LC_ALL", "C") // So that every awk changes the same letters.
		result, got := run(t, p, in)
		want := tally{}
		for line, count := range in.perLine {
			want[strings.Map(change, line)] += count
		}
		t.check(want.differs(got))
		return []float64{float64(in.lines) / result.Elapsed.Seconds()}
	}}
}
