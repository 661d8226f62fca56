package draw

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/go-analyze/charts"

	"rainband/daemon/internal/observe"
)

const (
	chartWidth, chartHeight = 640, 200
	// steps is the points along a chart, and ticks the labels beneath it.
	steps, ticks = 121, 5
	// longestBridge is the longest silence that a short chart draws a line across.
	longestBridge = 30 * time.Second
)

// colours can be told apart on light and dark. There is one for each line of a chart.
var colours = []string{"#3b82f6", "#e8890c", "#14a87d", "#e0529c", "#8b6cf0", "#a3a013", "#17b0cf", "#8a94a6"}

// Chart is one measure over time. No text of a user is in SVG.
type Chart struct {
	Title string `json:"title"`
	SVG   string `json:"svg"`
	Lines []Line `json:"lines"`
}

// Line is an entry of a chart's legend.
type Line struct {
	Name   string `json:"name"`
	Colour string `json:"colour"`
	Last   string `json:"last"`
}

// ChartOptions is the viewer's choices. With no Component, the busiest are drawn.
type ChartOptions struct {
	Component string
	Dark      bool
	Zone      *time.Location
}

type measure struct {
	title string
	of    func(s observe.Sample, spout bool) float64
	spell func(float64) string
	// optional leaves the chart out while it would show only zeros.
	optional bool
}

func measures() []measure {
	amount := func(n float64) string { return si(n, "", "") }
	percent := func(share float64) string { return digits(math.Round(share*1e4)/100) + "%" }
	return []measure{
		{"Tuples a second", func(s observe.Sample, spout bool) float64 {
			if spout {
				return s.Rate.Emitted
			}
			return s.Rate.Executed
		}, amount, false},
		{"Busy", func(s observe.Sample, _ bool) float64 { return s.Busy }, percent, false},
		{"Latency, p99 (end to end for a spout)", func(s observe.Sample, _ bool) float64 { return s.Latency.P99 },
			func(seconds float64) string { return si(seconds, " ", "s") }, false},
		{"Tuples queued", func(s observe.Sample, _ bool) float64 { return float64(s.Queued) }, amount, false},
		{"Failures a second", func(s observe.Sample, _ bool) float64 { return s.Rate.Failed }, amount, true},
		{"Source lag", func(s observe.Sample, _ bool) float64 { return s.Lag }, amount, true},
		{"CPU of child processes", func(s observe.Sample, _ bool) float64 { return s.CPU }, percent, true},
		{"Memory of child processes", func(s observe.Sample, _ bool) float64 { return float64(s.Memory) },
			func(bytes float64) string { return si(bytes, " ", "B") }, true},
	}
}

// digits keeps three that matter.
func digits(n float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(n, 'g', 3, 64), 64)
	return humanize.FtoaWithDigits(rounded, 3)
}

// si uses prefixes for large counts, and for small times.
func si(n float64, space, unit string) string {
	value, prefix := humanize.ComputeSI(n)
	if (unit == "s") != (n < 1) {
		value, prefix = n, ""
	}
	return digits(value) + space + prefix + unit
}

// Charts draws a history, or nothing if it is too short to make a line.
func Charts(top *observe.Topology, points []observe.Point, options ChartOptions) ([]Chart, error) {
	if len(points) < 2 {
		return nil, nil
	}
	shown, times := busiest(top, points, options.Component), newTimeline(points, options.Zone)
	var all []Chart
	for _, m := range measures() {
		chart, series, peak := Chart{Title: m.title}, [][]float64{}, 0.0
		for i, c := range shown {
			values, highest := times.values(c, m)
			series, peak = append(series, values), max(peak, highest)
			last := m.of(points[len(points)-1].Components[c.ID], c.IsSpout())
			chart.Lines = append(chart.Lines, Line{c.ID, colours[i], m.spell(last)})
		}
		if len(series) == 0 || m.optional && peak == 0 {
			continue
		}
		var err error
		if chart.SVG, err = render(series, peak, times.labels, m.spell, options.Dark); err != nil {
			return nil, fmt.Errorf("cannot draw the chart %q: %w", m.title, err)
		}
		all = append(all, chart)
	}
	return all, nil
}

// busiest chooses over the whole history, and keeps the topology's order, so that colours seldom change.
func busiest(top *observe.Topology, points []observe.Point, only string) []observe.Component {
	shown := slices.DeleteFunc(slices.Clone(top.Components), func(c observe.Component) bool { return only != "" && c.ID != only })
	busy := map[string]float64{}
	for _, point := range points {
		for id, sample := range point.Components {
			busy[id] += sample.Busy
		}
	}
	slices.SortStableFunc(shown, func(a, b observe.Component) int { return cmp.Compare(busy[b.ID], busy[a.ID]) })
	shown = shown[:min(len(shown), len(colours))]
	slices.SortFunc(shown, func(a, b observe.Component) int { return cmp.Compare(a.ID, b.ID) })
	return shown
}

// timeline spaces a history evenly, since it is sampled more often while somebody looks.
type timeline struct {
	steps  []step
	labels []string
}

// step lies a share of the way between two points. Both are empty in a gap.
type step struct {
	before, after observe.Point
	share         float64
}

func newTimeline(points []observe.Point, zone *time.Location) (t timeline) {
	start := points[0].Time
	length, format := points[len(points)-1].Time.Sub(start), time.TimeOnly
	if length > 20*time.Minute {
		format = "15:04"
	}
	for i := range steps {
		at := start.Add(length * time.Duration(i) / (steps - 1))
		for len(points) > 2 && !points[1].Time.After(at) {
			points = points[1:]
		}
		var here step
		if apart := points[1].Time.Sub(points[0].Time); apart <= max(longestBridge, 2*length/steps) {
			here = step{points[0], points[1], float64(at.Sub(points[0].Time)) / float64(max(apart, 1))}
		}
		t.steps, t.labels = append(t.steps, here), append(t.labels, at.In(zone).Format(format))
	}
	return t
}

func (t timeline) values(c observe.Component, m measure) (values []float64, highest float64) {
	for _, step := range t.steps {
		value := charts.GetNullValue()
		if before, known := step.before.Components[c.ID]; known {
			spout := c.IsSpout()
			value = m.of(before, spout)*(1-step.share) + m.of(step.after.Components[c.ID], spout)*step.share
			highest = max(highest, value)
		}
		values = append(values, value)
	}
	return values, highest
}

// ceiling returns a round number, not below peak, whose quarters are round too.
func ceiling(peak float64) float64 {
	if peak <= 0 {
		return 1
	}
	power := math.Pow(10, math.Floor(math.Log10(peak)))
	round := []float64{1, 1.2, 2, 4, 6, 8, 10}
	return power * round[slices.IndexFunc(round, func(n float64) bool { return n == 10 || n*power >= peak*(1-1e-9) })]
}

func render(series [][]float64, peak float64, labels []string, spell func(float64) string, dark bool) (string, error) {
	text, rule := charts.ColorFromHex("#5b687b"), charts.ColorFromHex("#dfe4ec")
	if dark {
		text, rule = charts.ColorFromHex("#97a4b8"), charts.ColorFromHex("#293343")
	}
	theme := charts.ThemeOption{
		IsDarkMode: dark, TextColor: text, AxisStrokeColor: rule, AxisSplitLineColor: rule, BackgroundColor: charts.ColorTransparent,
	}
	for _, colour := range colours {
		theme.SeriesColors = append(theme.SeriesColors, charts.ColorFromHex(colour))
	}
	font := charts.FontStyle{FontSize: 9, FontColor: text}
	option := charts.NewLineChartOptionWithData(series)
	option.Theme, option.Padding, option.LineStrokeWidth = charts.MakeTheme(theme), charts.NewBox(16, 10, 18, 4), 1.8
	option.Symbol = charts.Symbol{Shape: charts.SymbolNone}
	option.XAxis = charts.XAxisOption{Labels: labels, LabelCount: ticks, BoundaryGap: new(false), LabelFontStyle: font}
	option.YAxis = []charts.YAxisOption{{Min: new(0.0), Max: new(ceiling(peak)), LabelCount: ticks, ValueFormatter: spell, LabelFontStyle: font}}
	painter := charts.NewPainter(charts.PainterOptions{
		OutputFormat: charts.ChartOutputSVG, Width: chartWidth, Height: chartHeight, Theme: option.Theme,
	})
	if err := painter.LineChart(option); err != nil {
		return "", err
	}
	image, err := painter.Bytes()
	return string(image), err
}
