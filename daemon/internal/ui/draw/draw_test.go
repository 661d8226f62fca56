package draw

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/go-analyze/charts"

	"rainband/daemon/internal/observe"
)

// tangle has random edges, among them loops, cycles and repeats.
func tangle(nodes, edges int) *observe.Topology {
	top, random := &observe.Topology{}, rand.New(rand.NewPCG(1, 2))
	for i := range nodes {
		top.Components = append(top.Components, observe.Component{ID: fmt.Sprint("<c", i)})
	}
	for i := range edges {
		top.Edges = append(top.Edges, observe.Edge{
			From: top.Components[random.IntN(nodes)].ID, To: top.Components[random.IntN(nodes)].ID, Stream: fmt.Sprint(i),
		})
	}
	return top
}

func TestAnyGraphWithinTheLimitIsLaidOut(t *testing.T) {
	for _, size := range [][2]int{{1, 0}, {1, 2}, {3, 12}, {50, 80}, {maxNodes, maxEdges}} {
		layout, err := Graph(tangle(size[0], size[1]))
		if err != nil || len(layout.Nodes) != size[0] || len(layout.Routes) != size[1] {
			t.Errorf("%v: %d nodes, %d routes, %v", size, len(layout.Nodes), len(layout.Routes), err)
		}
	}
	if _, err := Graph(tangle(maxNodes+1, 0)); err == nil {
		t.Error("a graph past the limit was drawn")
	}
}

func TestChartsShowTheBusiestAndKeepNamesOutOfTheImage(t *testing.T) {
	top, samples := tangle(20, 0), map[string]observe.Sample{}
	samples["<c9"] = observe.Sample{Busy: 0.9, Rate: observe.Rates{Executed: 12345}, Latency: observe.Latency{P99: 0.0501}}
	points := []observe.Point{{Time: time.Unix(0, 0), Components: samples}, {Time: time.Unix(10, 0), Components: samples}}
	all, err := Charts(top, points, ChartOptions{Zone: time.UTC})
	if err != nil {
		t.Fatal(err)
	}
	var lasts []string
	for _, chart := range all {
		if len(chart.Lines) != len(colours) || strings.Contains(chart.SVG, "c9") {
			t.Errorf("%s has %d lines, or a name in its image", chart.Title, len(chart.Lines))
		}
		lasts = append(lasts, chart.Lines[7].Name+" "+chart.Lines[7].Last)
	}
	if got, want := strings.Join(lasts, ", "), "<c9 12.3k, <c9 90%, <c9 50.1 ms, <c9 0"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestASilenceLeavesAGap(t *testing.T) {
	at := func(seconds int64, busy float64) observe.Point {
		return observe.Point{Time: time.Unix(seconds, 0), Components: map[string]observe.Sample{"c": {Busy: busy}}}
	}
	line := newTimeline([]observe.Point{at(0, 0), at(10, 1), at(110, 1), at(120, 0.25)}, time.UTC)
	values, _ := line.values(observe.Component{ID: "c"}, measures()[1])
	if values[5] != 0.5 || values[60] != charts.GetNullValue() || values[120] != 0.25 {
		t.Errorf("got %v", values)
	}
}
