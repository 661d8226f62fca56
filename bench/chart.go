package main

import (
	"cmp"
	"fmt"
	"html"
	"os"
	"slices"
	"strings"
)

// panel is a titled group of bars.
type panel struct {
	title string
	bars  []figure
}

func (b *bench) drawChart(panels ...panel) {
	if b.chart == "" {
		return
	}
	if err := os.WriteFile(b.chart, []byte(chart(panels)), 0o600); err != nil {
		b.report.table(figure{name: "The chart", err: err})
	}
}

// chart draws medians as bars on one scale, fastest first, and leaves out what was not measured. It has no background,
// and its colours are mid-tones, so that it reads on a light page and on a dark one.
func chart(panels []panel) string {
	const width, left, longest, row, ours, others = 790, 310, 340, 24, "#2f81f7", "#7a828c"
	var top float64
	for i := range panels {
		bars := slices.DeleteFunc(panels[i].bars, func(f figure) bool { return f.err != nil })
		slices.SortFunc(bars, func(a, b figure) int { return cmp.Compare(b.median(), a.median()) })
		if panels[i].bars = bars; len(bars) > 0 {
			top = max(top, bars[0].median())
		}
	}
	var body strings.Builder
	y := 0
	for _, p := range panels {
		y += row
		fmt.Fprintf(&body, "<text y=\"%d\" font-weight=\"bold\">%s</text>\n", y-6, html.EscapeString(p.title))
		for _, f := range p.bars {
			colour, length := others, max(1, longest*f.median()/top)
			if strings.HasPrefix(f.name, "Rainband") {
				colour = ours
			}
			fmt.Fprintf(&body, `<g fill="%s" transform="translate(%d %d)"><text x="-8" y="16" text-anchor="end">%s</text>`,
				colour, left, y, html.EscapeString(f.name))
			fmt.Fprintf(&body, "<rect y=\"3\" width=\"%.0f\" height=\"17\" rx=\"2\"/><text x=\"%.0f\" y=\"16\">%.2f M%s</text></g>\n",
				length, length+6, f.median()/1e6, f.unit.suffix)
			y += row
		}
		y += row / 2
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" width="%[1]d" font-family="system-ui, sans-serif" `+
		"font-size=\"13\" fill=\"%[3]s\">\n%s</svg>\n", width, y, others, body.String())
}
