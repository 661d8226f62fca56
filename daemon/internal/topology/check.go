package topology

import (
	"maps"
	"slices"
	"strings"

	"rainband/daemon/internal/yamlfile"
	"rainband/multilang/component"
)

// stream identifies one output of one component.
type stream struct{ from, name string }

// checkGraph reports what is wrong between components, once each has been read.
func (l *loader) checkGraph(root *yamlfile.Node) {
	firstReader := map[stream]component.Edge{}
	for _, id := range l.ids {
		d := l.drafts[id]
		read := map[stream]bool{}
		for i, edge := range d.Inputs {
			if !l.checkEdge(d, d.inputs[i], edge) {
				continue
			}
			source := stream{edge.From, edge.Stream}
			if read[source] {
				l.Errorf(d.inputs[i], "%s reads stream %s of %s twice; remove one of the inputs", d, edge.Stream, edge.From)
			}
			read[source] = true
			if first, ok := firstReader[source]; !ok {
				firstReader[source] = edge
			} else if (first.Grouping == component.Direct) != (edge.Grouping == component.Direct) {
				l.Errorf(d.inputs[i], "stream %s of %s has the %s grouping here and the %s grouping in bolt %s; "+
					"give direct emits a stream of their own", edge.Stream, edge.From, edge.Grouping, first.Grouping, first.To)
			}
		}
	}
	l.checkReach(root)
}

// splitStream reads a name like split.rejects as a known component and a stream, or returns nothing.
func (l *loader) splitStream(name string) (id, stream string) {
	if at := strings.LastIndexAny(name, ".:/"); at > 0 && l.drafts[name[:at]] != nil {
		return name[:at], name[at+1:]
	}
	return "", ""
}

// checkEdge returns whether the edge leads from a known stream.
func (l *loader) checkEdge(d *draft, at yamlfile.Place, edge component.Edge) bool {
	source := l.drafts[edge.From]
	if source == nil {
		if id, stream := l.splitStream(edge.From); id != "" {
			l.Errorf(at, "%s reads from unknown component %q; for that stream, write {from: %s, stream: %s}", d, edge.From, id, stream)
		} else if edge.From != "" {
			l.Errorf(at, "%s reads from unknown component %q; %s", d, edge.From, yamlfile.Hint(edge.From, l.ids))
		}
		return false
	}
	fields, declared := source.Outputs[edge.Stream]
	switch {
	case source.outputsUnknown:
	case len(source.Outputs) == 0 && source.Use != "":
		l.Errorf(at, "%s reads from %s, but the built-in %s emits nothing; read from what feeds it", d, source, source.Use)
	case len(source.Outputs) == 0:
		l.Errorf(at, "%s reads from %s, which declares no outputs; give that outputs: [FIELD, ...]", d, source)
	case !declared:
		l.Errorf(at, "%s has no stream %q; %s", source, edge.Stream,
			yamlfile.Hint(edge.Stream, slices.Sorted(maps.Keys(source.Outputs))))
	default:
		l.checkFields(d, at, edge, fields)
		return true
	}
	return false
}

func (l *loader) checkFields(d *draft, at yamlfile.Place, edge component.Edge, fields []string) {
	source := l.drafts[edge.From]
	for _, field := range edge.Fields {
		if !slices.Contains(fields, field) {
			l.Errorf(at, "stream %s of %s has no field %q; %s", edge.Stream, source, field, yamlfile.Hint(field, fields))
		}
	}
	switch {
	case edge.Grouping == component.Direct && (source.Pipe != nil || source.Use != ""):
		l.Errorf(at, "%s cannot choose a task for the direct grouping, as only a run component can; use another grouping", source)
	case edge.Grouping == component.PartialKey && len(fields) == 0:
		l.Errorf(at, "stream %s of %s has no field for partial-key to group by; use shuffle", edge.Stream, source)
	}
	if d.Pipe != nil && d.Pipe.In == textFormat && len(fields) != 1 {
		l.Errorf(at, "%s is a text pipe, which takes one field, but %s sends %d; set format: {in: tsv} or {in: jsonl}",
			d, edge.From, len(fields))
	}
}

// checkReach reports bolts that no tuple can get to. One that merely follows a reported bolt is left out.
func (l *loader) checkReach(root *yamlfile.Node) {
	readers := map[string][]string{}
	var frontier []string
	hasSpout := false
	for _, id := range l.ids {
		d := l.drafts[id]
		hasSpout = hasSpout || d.Role == Spout
		isStart := len(d.Inputs) == 0
		if isStart && d.Role == Bolt {
			l.Errorf(d.at, "%s has no inputs; add inputs: [ID], or move it under spouts", d)
		}
		for _, edge := range d.Inputs {
			readers[edge.From] = append(readers[edge.From], id)
			isStart = isStart || l.drafts[edge.From] == nil
		}
		if isStart {
			frontier = append(frontier, id)
		}
	}
	if !hasSpout {
		l.Errorf(root.Place, "the topology has no spout; add one under spouts")
		return
	}
	reached := map[string]bool{}
	for ; len(frontier) > 0; frontier = frontier[1:] {
		if id := frontier[0]; !reached[id] {
			reached[id] = true
			frontier = append(frontier, readers[id]...)
		}
	}
	for _, id := range l.ids {
		if d := l.drafts[id]; !reached[id] {
			l.Errorf(d.at, "no spout reaches %s; add an input that leads from one", d)
		}
	}
}
