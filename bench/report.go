package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

type unit struct {
	suffix   string
	decimals int
}

var (
	wordsPerSecond = unit{" words/s", 0}
	linesPerSecond = unit{" lines/s", 0}
	milliseconds   = unit{" ms", 0}
	megabytes      = unit{" MB", 1}
	percentOfCore  = unit{"% of a core", 1}
	times          = unit{"×", 2}
)

// number writes a value with commas between its thousands.
func (u unit) number(value float64) string {
	text := strconv.FormatFloat(value, 'f', u.decimals, 64)
	whole, _, _ := strings.Cut(text, ".")
	for i := len(whole) - 3; i > 0; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}

func (u unit) format(value float64) string { return u.number(value) + u.suffix }

// report prints each table as soon as it is complete, and the targets at the end.
type report struct {
	out     io.Writer
	targets [][]string
	failed  bool
}

func (r *report) heading(title string) {
	fmt.Fprintf(r.out, "\n## %s\n", title)
}

func (r *report) caption(text string) {
	fmt.Fprintf(r.out, "\n%s\n", text)
}

func (r *report) markdown(header []string, rows [][]string) {
	escape := strings.NewReplacer("|", `\|`)
	fmt.Fprintln(r.out)
	for _, row := range append([][]string{header, slices.Repeat([]string{"---"}, len(header))}, rows...) {
		for _, cell := range row {
			fmt.Fprintf(r.out, "| %s ", escape.Replace(cell))
		}
		fmt.Fprintln(r.out, "|")
	}
}

func (r *report) table(figures ...figure) {
	var rows [][]string
	for _, f := range figures {
		if errors.Is(f.err, errNotMeasured) {
			rows = append(rows, []string{f.name, strings.ReplaceAll(f.err.Error(), "\n", ": "), "", ""})
			continue
		}
		if f.err != nil {
			r.failed = true
			reason, _, _ := strings.Cut(f.err.Error(), "\n")
			rows = append(rows, []string{f.name, "**failed**: " + reason, "", ""})
			continue
		}
		spread := f.unit.number(slices.Min(f.samples)) + " to " + f.unit.number(slices.Max(f.samples))
		rows = append(rows, []string{f.name, f.unit.format(f.median()), spread, strconv.Itoa(len(f.samples))})
	}
	r.markdown([]string{"Contestant", "Median", "Range", "Samples"}, rows)
}

func (r *report) atLeast(what string, f figure, bound float64) {
	r.target(what, f, "at least "+f.unit.format(bound), func(value float64) bool { return value >= bound })
}

func (r *report) atMost(what string, f figure, bound float64) {
	r.target(what, f, "at most "+f.unit.format(bound), func(value float64) bool { return value <= bound })
}

func (r *report) target(what string, f figure, goal string, met func(float64) bool) {
	measured, verdict := "not measured", "**unknown**"
	if f.err == nil {
		measured, verdict = f.unit.format(f.median()), "**no**"
		if met(f.median()) {
			verdict = "yes"
		}
	}
	r.targets = append(r.targets, []string{what, measured, goal, verdict})
}

func (r *report) summary() {
	r.heading("Targets")
	r.markdown([]string{"What", "Measured", "Target", "Met"}, r.targets)
}
