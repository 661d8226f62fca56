package main

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"

	"rainband/tests/testkit"
)

var benchmarkLine = regexp.MustCompile(`(?m)^(Benchmark\S+?)(?:-\d+)?\s+\d+\s+([\d.]+) ns/op`)

// benchScheduler runs the scheduler's own Go benchmarks.
func benchScheduler(b *bench) {
	var figures []figure
	err := b.try(func(t *trial) {
		result := testkit.NewProject(t, nil).RunProgram("go", "-C", testkit.Path(), "test", "-run=^$", "-bench=.",
			"-benchtime=1x", "-count="+strconv.Itoa(b.runs), "./daemon/internal/nimbus/scheduler").WantStatus(0)
		for _, match := range benchmarkLine.FindAllStringSubmatch(result.Stdout, -1) {
			nanoseconds, err := strconv.ParseFloat(match[2], 64)
			t.check(err)
			i := slices.IndexFunc(figures, func(f figure) bool { return f.name == match[1] })
			if i < 0 {
				i, figures = len(figures), append(figures, figure{name: match[1], unit: milliseconds})
			}
			figures[i].samples = append(figures[i].samples, nanoseconds/1e6)
		}
		if figures == nil {
			t.Fatal("the scheduler has no benchmark")
		}
	})
	if err != nil {
		figures = []figure{{name: "go test -bench", unit: milliseconds, err: err}}
	}
	b.report.table(figures...)
	slowest := slices.MaxFunc(figures, func(a, b figure) int { return cmp.Compare(a.median(), b.median()) })
	b.report.atMost("The scheduler's slowest plan", slowest, 1000)
}
