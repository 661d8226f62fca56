package topology

import (
	"cmp"
	"slices"
	"strings"

	"rainband/daemon/internal/yamlfile"
	"rainband/multilang/component"
)

const textFormat = "text"

var pipeFormats = []string{textFormat, "tsv", "jsonl"}

func (l *loader) pipe(d *draft) {
	node := d.node.Get("pipe")
	d.Pipe = &Pipe{
		Command: l.Text(node, "pipe"),
		Types:   l.textMap(d.node.Get("types"), "types"),
		Scope:   l.Choice(d.node.Get("scope"), "scope", pipeScopes...),
	}
	l.pipeFormat(d)
	l.pipeOutputs(d)
	if d.Role == Spout && d.Pipe.Scope != "" {
		l.Errorf(d.node.Get("scope").Place, "%s: scope is for bolts, since a spout's command runs once; remove it", d)
	}
	if !node.Is(yamlfile.Scalar) {
		return
	}
	script, ok := l.parseShell(d, node)
	if !ok {
		return
	}
	l.checkPipeScripts(d, node.Place, script)
	if l.CheckPipe != nil {
		if err := l.CheckPipe(d.Role, *d.Pipe); err != nil {
			l.Errorf(node.Place, "%s: %v", d, err)
		}
	}
}

func (l *loader) pipeFormat(d *draft) {
	in, out := d.node.Get("format"), d.node.Get("format")
	if in.Is(yamlfile.Map) {
		l.Keys(in, "format", formatKeys...)
		in, out = in.Get("in"), in.Get("out")
	}
	// A format with a mistake is taken as the one that draws no further complaints.
	read := func(node *yamlfile.Node) string {
		if node.Absent() {
			return textFormat
		}
		return cmp.Or(l.Choice(node, "format", pipeFormats...), "jsonl")
	}
	d.Pipe.In, d.Pipe.Out = read(in), read(out)
}

func (l *loader) pipeOutputs(d *draft) {
	node := d.node.Get("outputs")
	if d.Outputs == nil && d.Pipe.Out == textFormat {
		d.Outputs = map[string][]string{component.DefaultStream: {"line"}}
	}
	fields := d.Outputs[component.DefaultStream]
	switch {
	case d.Outputs == nil:
		d.outputsUnknown = true
		l.Errorf(d.at, "%s does not name the fields of its %s output; add outputs: [FIELD, ...], or set format: {in: %s, out: text}",
			d, d.Pipe.Out, d.Pipe.In)
		return
	case len(d.Outputs) > 1 || len(fields) == 0:
		l.Errorf(node.Place, "%s: a pipe emits on the default stream alone; write outputs: [FIELD, ...]", d)
	case d.Pipe.Out == textFormat && len(fields) > 1:
		l.Errorf(node.Place, "%s: a text line is one field, not %d; set format: {out: tsv} or {out: jsonl}", d, len(fields))
	}
	if types := d.node.Get("types"); types != nil {
		for _, pair := range types.Pairs {
			if !slices.Contains(fields, pair.Key) {
				l.Errorf(pair.Place, "%s has no output field %q; %s", d, pair.Key, yamlfile.Hint(pair.Key, fields))
			}
		}
	}
}

// mentions reports whether the component's command holds text, as it was written.
func (d *draft) mentions(text string) bool {
	return d.Pipe != nil && strings.Contains(d.Pipe.Command, text) ||
		slices.ContainsFunc(d.node.Get("run").List(), func(arg *yamlfile.Node) bool { return strings.Contains(arg.Text, text) })
}
