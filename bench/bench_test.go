package main

import (
	"encoding/xml"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

func wantAll(t *testing.T, output string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(output, text) {
			t.Errorf("the report lacks %q:\n%s", text, output)
		}
	}
}

func TestAFailedContestantCostsOnlyItsOwnFigures(t *testing.T) {
	var out strings.Builder
	b := &bench{dir: t.TempDir(), report: &report{out: &out}, progress: io.Discard}
	cleaned := 0
	figures := b.contest(wordsPerSecond,
		contestant{"broken", 3, func(t *trial) []float64 {
			t.Cleanup(func() { cleaned++ })
			t.check(tally{"a": 2, "b": 1}.differs(tally{"a": 2, "b": 1, "c": 1}))
			return []float64{1}
		}},
		contestant{"fast", 2, func(*trial) []float64 { return []float64{9000, 1000, 3000} }},
		contestant{"slow", 1, func(*trial) []float64 { return []float64{1000, 2000} }},
	)
	b.report.atLeast("reached", figures[1].over(figures[2]), 2)
	b.report.atMost("missed", figures[1], 2999)
	b.report.atLeast("lost", figures[1].over(figures[0]), 2)
	b.report.summary()

	wantAll(t, out.String(),
		`| broken | **failed**: wrong output: "c" came 1 times, not 0 |`,
		"| fast | 3,000 words/s | 1,000 to 9,000 | 6 |",
		"| reached | 2.00× | at least 2.00× | yes |",
		"| missed | 3,000 words/s | at most 2,999 words/s | **no** |",
		"| lost | not measured | at least 2.00× | **unknown** |")
	if cleaned != 1 || !b.report.failed {
		t.Errorf("cleaned up %d times, failed = %v", cleaned, b.report.failed)
	}
}

func TestInputsRepeatTheText(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "text")
	if err := os.WriteFile(path, []byte("\ufeffa b\r\n\r\nb\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	c, err := loadCorpus(path, dir)
	if err != nil {
		t.Fatal(err)
	}
	in := c.input(&trial{log: io.Discard}, 4)
	if content, _ := os.ReadFile(in.path); string(content) != "a b\n\nb\na b\n" {
		t.Errorf("the input is %q", content)
	}
	if err := (tally{"a": 2, "b": 3}).differs(in.perWord); err != nil || in.lines != 4 || in.words != 5 {
		t.Errorf("%d lines, %d words, %v", in.lines, in.words, err)
	}
}

func TestATrialRunSizesTheOneThatCounts(t *testing.T) {
	const rate = 5000
	b := &bench{dir: t.TempDir(), runs: 2, report: &report{out: io.Discard}, progress: io.Discard, entrants: regexp.MustCompile("")}
	var sizes []int
	entry := b.sized(engine{name: "steady"}, &corpus{lines: []string{"a"}}, 2*time.Second, 500, func(_ *trial, lines int) stretch {
		sizes = append(sizes, lines)
		from := time.Now()
		to := from.Add(time.Duration(lines) * time.Second / rate)
		return stretch{from: from, to: to, items: float64(lines), usage: &usage{samples: []usageSample{{at: from}}, stop: func() {}}}
	})
	entry.absent = nil
	rates := b.race(costMeasures("lines"), entry)[0]["steady"].samples
	if !slices.Equal(sizes, []int{1000, 10_000, 10_000}) || !slices.Equal(rates, []float64{rate, rate}) {
		t.Errorf("runs of %v lines gave the rates %v", sizes, rates)
	}
}

func TestTheChartHasABarForEachMeasuredFigure(t *testing.T) {
	drawn := chart([]panel{{"Words", []figure{
		{"Slow & steady", wordsPerSecond, []float64{1e6}, nil},
		{"Absent", wordsPerSecond, nil, errNotMeasured},
		{"Rainband", wordsPerSecond, []float64{1e6, 4e6, 5e6}, nil},
	}}})
	type bar struct {
		Texts []string `xml:"text"`
		Rect  struct {
			Width int `xml:"width,attr"`
		} `xml:"rect"`
	}
	var svg struct {
		Bars []bar `xml:"g"`
	}
	if err := xml.Unmarshal([]byte(drawn), &svg); err != nil {
		t.Fatal(err)
	}
	if got, want := fmt.Sprint(svg.Bars), "[{[Rainband 4.00 M words/s] {340}} {[Slow & steady 1.00 M words/s] {85}}]"; got != want {
		t.Errorf("the bars are %s, not %s", got, want)
	}
}

func TestTheGeneratedTextIsAlwaysTheSame(t *testing.T) {
	first, second := generateLines(), generateLines()
	if len(first) == 0 || !slices.Equal(first, second) {
		t.Error("two generated texts differ")
	}
}

// Only that they run and get the right output: the figures of so small an input mean nothing.
func TestTheQuickBenchmarksRun(t *testing.T) {
	var out, progress strings.Builder
	only := "file,network,kafka,redis,sql,sdks,startup,pipe,bash,workers,submit,resume,exactly-once,state,growth"
	if runtime.GOOS == "linux" { // the benchmarks against peers run nowhere else
		only += ",peers,skew"
	}
	args := []string{
		"-words=10000", "-runs=1", "-stretch=1ms", "-contestants=^Rainband|`direct`|sliding count|`test`|`dead-letters`",
		"-only=" + only,
	}
	if err := run(args, &out, &progress); err != nil {
		t.Fatalf("%v\n%s\n%s", err, &out, &progress)
	}
	wantAll(t, out.String(), "| Ruby against Python |", "| First output |", "| Two workers against one |", "| Windows, sliding count | 500 |")
}
