// Package state tests keyed state and exactly-once under `rainband run`.
package state

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"rainband/tests/testkit"
)

type wordCount struct {
	Word  string
	Count int
}

// text returns seeded lines of skewed words.
func text(seed uint64, lines int) string {
	random := rand.New(rand.NewPCG(seed, 0))
	var out strings.Builder
	for range lines {
		for range 1 + random.IntN(8) {
			fmt.Fprintf(&out, "w%d ", random.IntN(1+random.IntN(300)))
		}
		out.WriteString("\n")
	}
	return out.String()
}

func countWords(text string) map[string]int {
	counts := map[string]int{}
	for word := range strings.FieldsSeq(text) {
		counts[word]++
	}
	return counts
}

func countProject(t *testing.T, input string) *testkit.Project {
	t.Helper()
	p := testkit.CopyProject(t, testkit.Path("tests", "state", "testdata", "count"))
	p.Write("input.txt", input)
	return p
}

func edit(t *testing.T, p *testkit.Project, name, from, to string) {
	t.Helper()
	if !strings.Contains(p.Read(name), from) {
		t.Fatalf("%s does not contain %q", name, from)
	}
	p.Write(name, strings.ReplaceAll(p.Read(name), from, to))
}

// wantRunningCounts checks that the file holds 1 to n for each word that occurs n times, each once and in order.
func wantRunningCounts(t *testing.T, p *testkit.Project, want map[string]int) {
	t.Helper()
	got := map[string]int{}
	for _, record := range testkit.Records[wordCount](t, p.Read("running.jsonl")) {
		if got[record.Word]++; record.Count != got[record.Word] {
			t.Fatalf("line %d for %q holds the count %d", got[record.Word], record.Word, record.Count)
		}
	}
	wantCounts(t, "running counts", got, want)
}

func totals(t *testing.T, p *testkit.Project) map[string]int {
	t.Helper()
	got := map[string]int{}
	for _, record := range testkit.Records[wordCount](t, p.Read("totals.jsonl")) {
		if _, repeated := got[record.Word]; repeated {
			t.Fatalf("the total of %q was written twice", record.Word)
		}
		got[record.Word] = record.Count
	}
	return got
}

func wantExact(t *testing.T, p *testkit.Project, want map[string]int) {
	t.Helper()
	wantRunningCounts(t, p, want)
	wantCounts(t, "totals", totals(t, p), want)
}

func wantCounts(t *testing.T, what string, got, want map[string]int) {
	t.Helper()
	if maps.Equal(got, want) {
		return
	}
	for word := range want {
		if got[word] != want[word] {
			t.Fatalf("%s: %q has %d, want %d", what, word, got[word], want[word])
		}
	}
	t.Fatalf("%s: %d words, want %d", what, len(got), len(want))
}

// awaitMore waits until the running counts have grown past a size.
func awaitMore(p *testkit.Project, run *testkit.Process, size int) {
	run.WaitFor("more output", func() bool { return len(p.Read("running.jsonl")) > size })
}
