package yamlfile

import (
	"bytes"
	"slices"

	"go.yaml.in/yaml/v3"
)

// Marshal writes a tree as YAML that reads back the same. Short collections go on one line.
func Marshal(root *Node) ([]byte, error) {
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := encoder.Encode(root.raw(false)); err != nil {
		return nil, err
	}
	err := encoder.Close()
	return text.Bytes(), err
}

func (n *Node) raw(inList bool) *yaml.Node {
	raw := &yaml.Node{}
	switch n.Kind {
	case Null:
		raw.Kind, raw.Tag, raw.Value = yaml.ScalarNode, "!!null", "null"
	case Scalar:
		raw.Kind, raw.Value = yaml.ScalarNode, n.Text
		if value, doubt := (&Node{Text: n.Text, Plain: true}).resolve(); !n.Plain {
			raw.Tag = "!!str"
			if value != n.Text || doubt != "" || n.Text == "<<" {
				raw.Style = yaml.DoubleQuotedStyle
			}
		}
	case List:
		raw.Kind = yaml.SequenceNode
		if !slices.ContainsFunc(n.Items, func(item *Node) bool { return item.Kind > Scalar }) {
			raw.Style = yaml.FlowStyle
		}
		for _, item := range n.Items {
			raw.Content = append(raw.Content, item.raw(true))
		}
	case Map:
		raw.Kind = yaml.MappingNode
		if inList {
			raw.Style = yaml.FlowStyle
		}
		for _, pair := range n.Pairs {
			raw.Content = append(raw.Content, NewText(pair.Place, pair.Key).raw(false), pair.Value.raw(false))
		}
	}
	return raw
}
