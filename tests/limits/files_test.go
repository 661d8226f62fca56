package limits

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"rainband/tests/testkit"
)

// sinks returns bolts that each read the spout.
func sinks(count int) string {
	return "bolts:\n" + repeat(count, "  b%d: {use: stdout, inputs: [in]}\n")
}

// aliases returns lists that each hold the one before ten times.
func aliases(levels int, leaf string) string {
	text := []byte("x-0: &a0 " + leaf + "\n")
	for level := 1; level <= levels; level++ {
		text = fmt.Appendf(text, "x-%d: &a%[1]d [%s]\n", level, strings.Repeat(fmt.Sprintf("*a%d, ", level-1), 10))
	}
	return string(text)
}

func TestTopologyFiles(t *testing.T) {
	t.Parallel()
	padded := func(size int) string { return fileSpout + "#" + strings.Repeat(".", size-len(fileSpout)-2) + "\n" }
	outputs := func(text string) string { return "spouts:\n  in: {run: cat, outputs: " + text + "}\n" }
	keys := func(count int) string { return fileSpout + "config:\n" + repeat(count, "  own%d: 1\n") }
	for name, c := range map[string]struct{ within, past, refusal string }{
		"size":            {padded(1 << 20), padded(1<<20 + 1), "larger than the limit of 1 MiB; keep large values in files"},
		"nesting":         {fileSpout + "x-a: " + nested(64), fileSpout + "x-a: " + nested(65), "nested more than 64 deep"},
		"endless nesting": {"", fileSpout + "x-a: " + nested(500_000), "nested more than 64 deep"},
		"aliased values":  {fileSpout + aliases(4, "[a, b, c, d, e, f, g, h, i, j]"), fileSpout + aliases(20, "a"), "limit of 200000 values or 4 MiB"},
		"aliased bytes": {
			fileSpout + aliases(1, strings.Repeat("a", 350_000)), fileSpout + aliases(4, strings.Repeat("a", 350_000)), "limit of 200000 values or 4 MiB",
		},
		"an alias in itself": {"", fileSpout + "x-a: &a [*a]\n", "an alias refers to itself"},
		"components":         {fileSpout + sinks(4095), fileSpout + sinks(4096), "limit of 4096 tasks; split it into several"},
		"tasks": {
			fileSpout + "bolts:\n  b: {use: log, inputs: [in], tasks: 4095}\n", fileSpout + "bolts:\n  b: {use: log, inputs: [in], tasks: 4096}\n",
			"has 4097 tasks; the limit is 4096; lower",
		},
		"a huge number of tasks": {"", fileSpout + "bolts:\n  b: {use: log, inputs: [in], parallelism: 9000000000}\n", "4096"},
		"streams":                {outputs("{" + repeat(256, "s%d: [a], ") + "}"), outputs("{" + repeat(257, "s%d: [a], ") + "}"), "256"},
		"fields":                 {outputs("[" + repeat(1024, "f%d, ") + "]"), outputs("[" + repeat(1025, "f%d, ") + "]"), "1024"},
		"configuration keys":     {keys(2000), keys(2001), "2001 keys, and the limit is 2000; put"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, map[string]string{"within.yaml": c.within, "past.yaml": c.past, "in.txt": "a\n"})
			if c.within != "" {
				p.run(smallCap, "validate", "within.yaml").WantStatus(0)
			}
			p.run(smallCap, "validate", "past.yaml").WantStatus(2).WantStderr(c.refusal)
		})
	}
}

func TestTheLargestTopologyRuns(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"topology.yaml": fileSpout + sinks(4095), "in.txt": "a\nb\n"})
	if lines := testkit.Lines(p.run(2048, "run").WantStatus(0).Stdout); len(lines) != 2*4095 {
		t.Errorf("got %d lines, want two from each of 4095 bolts", len(lines))
	}
}

func (p project) wantNoBundle() {
	p.t.Helper()
	if _, err := os.Stat(p.Path("..", "made.tgz")); !os.IsNotExist(err) {
		p.t.Errorf("a refused bundle was written: %v", err)
	}
}

func TestBundleSize(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"topology.yaml": fileSpout + sinks(1), "in.txt": "a\n", "model.bin": ""})
	p.must(os.Truncate(p.Path("model.bin"), 2<<30))
	p.run(smallCap, "bundle", ".", "-o", "../made.tgz").WantStatus(2).WantStderr(`"model.bin"`, "limit of 2048 MiB", "to leave a path out")
	p.wantNoBundle()

	p.must(os.Truncate(p.Path("model.bin"), smallCap<<20)) // so it cannot be held in memory
	p.run(smallCap, "bundle", ".", "-o", "../made.tgz").WantStatus(0)
	wantLines(t, p.run(smallCap, "run", "../made.tgz").WantStatus(0).Stdout, "a")
}

func TestBundleEntries(t *testing.T) {
	t.Parallel()
	const limit, folders = 200_000, 100
	p := newProject(t, map[string]string{"topology.yaml": fileSpout + sinks(1), "in.txt": "a\n"})
	for folder := range folders { // hard links are far cheaper to make and remove than files
		first := fmt.Sprintf("d%d/first", folder)
		p.Write(first, "")
		for n := range limit/folders - 2 {
			p.must(os.Link(p.Path(first), p.Path(fmt.Sprintf("d%d/%d", folder, n))))
		}
	}
	p.must(os.Remove(p.Path("d0", "0")))
	p.run(smallCap, "bundle", ".", "-o", "../made.tgz").WantStatus(2).WantStderr("more than 200000 files", "to leave a path out")
	p.wantNoBundle()

	p.Write(".rainbandignore", "d[0-9][0-9]\n")
	p.run(smallCap, "bundle", ".", "-o", "../made.tgz").WantStatus(0)
}
