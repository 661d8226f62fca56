package topology

import (
	"cmp"
	"strings"

	"rainband/daemon/internal/yamlfile"
	"rainband/multilang/component"
)

// The limits on streams.
const (
	MaxFields  = 1024
	maxStreams = 256 // of one component
)

var groupings = []string{
	string(component.Shuffle), string(component.Fields), string(component.All), string(component.Global),
	string(component.None), string(component.Direct), string(component.LocalOrShuffle), string(component.PartialKey),
}

func (l *loader) outputs(d *draft) {
	node := d.node.Get("outputs")
	switch {
	case node.Absent() || node.Kind != yamlfile.Scalar && len(node.Items)+len(node.Pairs) == 0:
	case node.Kind != yamlfile.Map:
		d.Outputs = map[string][]string{component.DefaultStream: l.fields(node, "outputs")}
	case len(node.Pairs) > maxStreams:
		d.outputsUnknown = true
		l.Errorf(node.Place, "%s has %d streams; the limit is %d", d, len(node.Pairs), maxStreams)
	default:
		d.Outputs = map[string][]string{}
		for _, pair := range node.Pairs {
			l.checkID(pair.Place, "stream", pair.Key)
			d.Outputs[pair.Key] = l.fields(pair.Value, "stream "+pair.Key)
		}
	}
}

// fields reads a list of distinct field names. The result is never nil.
func (l *loader) fields(node *yamlfile.Node, what string) []string {
	fields := append([]string{}, l.Texts(node, what)...)
	if len(fields) > MaxFields {
		l.Errorf(node.Place, "%s has %d fields; the limit is %d", what, len(fields), MaxFields)
		return fields[:MaxFields]
	}
	if node.Is(yamlfile.Scalar) && strings.ContainsAny(node.Text, ", ") {
		l.Errorf(node.Place, "%s is one text, %s; write a list, like [word, count]", what, node.Describe())
	}
	seen := map[string]bool{}
	for i, field := range fields {
		if item := node.List()[i]; field == "" && item.Kind <= yamlfile.Scalar {
			l.Errorf(item.Place, "%s has an empty field name", what)
		} else if seen[field] {
			l.Errorf(item.Place, "%s has the field %q twice; rename one", what, field)
		}
		seen[field] = true
	}
	return fields
}

func (l *loader) inputs(d *draft) {
	node := d.node.Get("inputs")
	if d.Role == Spout {
		if len(node.List()) > 0 {
			l.Errorf(node.Place, "%s cannot have inputs; move it under bolts", d)
		}
		return
	}
	for _, item := range node.List() {
		d.Inputs = append(d.Inputs, l.edge(d, item))
		d.inputs = append(d.inputs, item.Place)
	}
}

// edge reads one input. Its From is empty if that has been reported as missing.
func (l *loader) edge(d *draft, node *yamlfile.Node) component.Edge {
	edge := component.Edge{To: d.ID, Stream: component.DefaultStream, Grouping: component.Shuffle}
	from := node
	if node.Is(yamlfile.Map) {
		l.Keys(node, "an input of "+d.String(), inputKeys...)
		from = node.Get("from")
		edge.Stream = cmp.Or(l.Text(node.Get("stream"), "stream"), edge.Stream)
		l.grouping(&edge, node)
	}
	if from.Is(yamlfile.Scalar) && from.Text != "" {
		edge.From = from.Text
	} else {
		l.Errorf(node.Place, "an input of %s does not name one component; write {from: ID}", d)
	}
	return edge
}

func (l *loader) grouping(edge *component.Edge, node *yamlfile.Node) {
	stated := component.Grouping(l.Choice(node.Get("grouping"), "grouping", groupings...))
	if fields := l.fields(node.Get("fields"), "fields"); len(fields) > 0 {
		edge.Fields, edge.Grouping = fields, component.Fields
	}
	edge.Grouping = cmp.Or(stated, edge.Grouping)
	keyed := edge.Grouping == component.Fields || edge.Grouping == component.PartialKey
	switch {
	case edge.Fields == nil && (stated == component.Fields || stated == "" && node.Get("fields") != nil):
		l.Errorf(node.Place, "the fields grouping needs at least one field; write fields: [NAME], or grouping: global")
	case edge.Fields != nil && !keyed:
		l.Errorf(node.Place, "the %s grouping takes no fields; remove fields, or remove grouping to group by them", stated)
	}
}
