// Package draw does the page's geometry: the layout of a graph, and charts.
package draw

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/d2lang/dagro"

	"rainband/daemon/internal/observe"
)

// The largest graph that is drawn. Layout takes more than linear time.
const (
	maxNodes = 200
	maxEdges = 400
)

// Sizes in pixels: of a component, an edge's rate, and the usual room for the whole graph.
var (
	box   = dagro.Point{X: 156, Y: 64}
	label = dagro.Point{X: 58, Y: 20}
	room  = dagro.Point{X: 1400, Y: 560}
)

// Layout is where the parts of a graph go. A position is that of a centre.
type Layout struct {
	Width  float64     `json:"width"`
	Height float64     `json:"height"`
	Box    dagro.Point `json:"box"`
	// Nodes is in the direction of the flow.
	Nodes  []Node  `json:"nodes"`
	Routes []Route `json:"routes"`
}

// Node places a component.
type Node struct {
	ID string `json:"id"`
	dagro.Point
}

// Route places an edge.
type Route struct {
	From   string      `json:"from"`
	To     string      `json:"to"`
	Stream string      `json:"stream"`
	Label  dagro.Point `json:"label"`
	// Path is in the syntax of SVG.
	Path string `json:"path"`
}

// Graph lays a topology out from left to right, or downwards if that fits a screen better.
func Graph(top *observe.Topology) (Layout, error) {
	if len(top.Components) > maxNodes || len(top.Edges) > maxEdges {
		return Layout{}, fmt.Errorf("only graphs of up to %d components and %d edges are drawn; choose components in the table", maxNodes, maxEdges)
	}
	across, err := arrange(top, false)
	if err != nil || across.fit() >= 0.8 {
		return across, err
	}
	if down, err := arrange(top, true); err == nil && down.fit() > across.fit() {
		return down, nil
	}
	return across, nil
}

func (l Layout) fit() float64 { return min(room.X/l.Width, room.Y/l.Height) }

func describe(top *observe.Topology) dagro.LayoutInput {
	in := dagro.DefaultLayoutInput()
	in.RankDir, in.RankSep, in.NodeSep, in.EdgeSep, in.MarginX, in.MarginY = "LR", 64, 26, 14, 24, 28
	index := map[string]int{}
	for i, c := range top.Components {
		index[c.ID] = i
		in.Nodes = append(in.Nodes, dagro.LayoutNode{ID: strconv.Itoa(i), Parent: -1, Width: box.X, Height: box.Y})
	}
	for i, e := range top.Edges {
		edge := dagro.NewLayoutEdge(index[e.From], index[e.To])
		edge.Name, edge.HasName, edge.LabelPos, edge.Width, edge.Height = strconv.Itoa(i), true, "c", label.X, label.Y
		if e.Stream != "default" { // its name goes below its rate
			edge.Width, edge.Height = label.X*1.4, label.Y*2.5
		}
		in.Edges = append(in.Edges, edge)
	}
	return in
}

func arrange(top *observe.Topology, downwards bool) (Layout, error) {
	in, order := describe(top), func(a, b Node) int { return cmp.Or(cmp.Compare(a.X, b.X), cmp.Compare(a.Y, b.Y)) }
	if downwards {
		in.RankDir, order = "TB", func(a, b Node) int { return cmp.Or(cmp.Compare(a.Y, b.Y), cmp.Compare(a.X, b.X)) }
	}
	var out dagro.LayoutOutput
	if err := dagro.LayoutTyped(&in, &out); err != nil {
		return Layout{}, fmt.Errorf("cannot lay out the graph: %w", err)
	}
	layout := Layout{Width: out.Width, Height: out.Height, Box: box, Routes: []Route{}}
	for i, node := range out.Nodes {
		layout.Nodes = append(layout.Nodes, Node{top.Components[i].ID, dagro.Point{X: node.X, Y: node.Y}})
	}
	slices.SortFunc(layout.Nodes, order)
	for i, edge := range out.Edges {
		e := top.Edges[i]
		path := trace(out.Nodes[in.Edges[i].V], out.Nodes[in.Edges[i].W], edge.Points, downwards)
		layout.Routes = append(layout.Routes, Route{e.From, e.To, e.Stream, dagro.Point{X: edge.X, Y: edge.Y}, path})
	}
	return layout, nil
}

// trace joins the facing sides of two boxes. It runs straight past each rank of labels or boxes, and bends
// only between ranks, so that it crosses no box.
func trace(from, to dagro.NodeLayout, points []dagro.Point, downwards bool) string {
	spell := func(p dagro.Point) string { return fmt.Sprintf(" %.1f %.1f", p.X, p.Y) }
	if from == to {
		loop := []string{"M"}
		for _, point := range points {
			loop = append(loop, spell(point))
		}
		return strings.Join(loop, "")
	}
	// turn puts the direction of the flow on X, and back again.
	turn := func(p dagro.Point) dagro.Point {
		if downwards {
			p.X, p.Y = p.Y, p.X
		}
		return p
	}
	at := func(x, y float64) string { return spell(turn(dagro.Point{X: x, Y: y})) }
	pen, end := turn(dagro.Point{X: from.X, Y: from.Y}), turn(dagro.Point{X: to.X, Y: to.Y})
	sign := math.Copysign(0.5, end.X-pen.X)
	halves := [2]float64{sign * turn(label).X, sign * turn(box).X}
	pen.X += halves[1]
	path := []string{"M", at(pen.X, pen.Y)}
	bendTo := func(x, y float64) { path = append(path, " C", at((pen.X+x)/2, pen.Y), at((pen.X+x)/2, y), at(x, y)) }
	for i, point := range points[1 : len(points)-1] {
		point = turn(point)
		bendTo(point.X-halves[i%2], point.Y)
		pen = dagro.Point{X: point.X + halves[i%2], Y: point.Y}
		path = append(path, " L", at(pen.X, pen.Y))
	}
	const arrow = 20 // twice the straight stretch that it needs
	bendTo(end.X-halves[1]-sign*arrow, end.Y)
	return strings.Join(path, "") + " L" + at(end.X-halves[1], end.Y)
}
