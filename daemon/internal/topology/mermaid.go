package topology

import (
	"fmt"
	"strings"
	"unicode"

	"rainband/multilang/component"
)

// Mermaid returns the graph as a flowchart, in which spouts are rounded.
func (t *Topology) Mermaid() string {
	chart, node := []byte("flowchart LR\n"), map[string]string{}
	for i, c := range t.Components {
		node[c.ID] = fmt.Sprint("c", i+1) // An id could be one of Mermaid's words, such as end.
		label, outline := mermaidText(c.ID), `["%s"]`
		if c.Tasks > 1 {
			label += fmt.Sprint(" ×", c.Tasks)
		}
		if c.Role == Spout {
			outline = `(["%s"])`
		}
		chart = fmt.Appendf(chart, "  %s"+outline+"\n", node[c.ID], label)
	}
	for _, c := range t.Components {
		for _, edge := range c.Inputs {
			label := string(edge.Grouping)
			if len(edge.Fields) > 0 {
				label += " (" + strings.Join(edge.Fields, ", ") + ")"
			}
			if edge.Stream != component.DefaultStream {
				label = edge.Stream + ", " + label
			}
			chart = fmt.Appendf(chart, "  %s -->|\"%s\"| %s\n", node[edge.From], mermaidText(label), node[c.ID])
		}
	}
	return string(chart)
}

// mermaidText spells as an entity whatever Mermaid, HTML or a terminal might act on.
func mermaidText(text string) string {
	var spelt []byte
	for _, r := range text {
		if unicode.In(r, unicode.L, unicode.M, unicode.N) || strings.ContainsRune(" _-.,()", r) {
			spelt = append(spelt, string(r)...)
		} else {
			spelt = fmt.Appendf(spelt, "#%d;", r)
		}
	}
	return string(spelt)
}
