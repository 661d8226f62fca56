package flux

import (
	"cmp"
	"strings"

	"rainband/daemon/internal/yamlfile"
	"rainband/multilang/component"
)

// inputs turns the streams into the inputs of each bolt. Of two streams with the same ends, the later counts.
func (t *translator) inputs(whole *definition) map[string]*yamlfile.Node {
	bolts := make([]string, len(whole.bolts))
	isBolt := map[string]bool{}
	for i, bolt := range whole.bolts {
		bolts[i], isBolt[bolt.Key] = bolt.Key, true
	}
	inputs, position := map[string]*yamlfile.Node{}, map[[3]string]int{}
	for _, stream := range whole.streams {
		t.Keys(stream, "a stream", "name", "from", "to", "grouping")
		from, to, grouping := t.Text(stream.Get("from"), "from"), t.Text(stream.Get("to"), "to"), stream.Get("grouping")
		if from == "" || to == "" || grouping.Get("type").Absent() {
			t.Errorf(stream.Place, "a stream needs from, to and grouping: {type: ...}")
			continue
		}
		if !isBolt[to] {
			t.Errorf(stream.Get("to").Place, "a stream leads to %q, which is not a bolt; %s", to, yamlfile.Hint(to, bolts))
			continue
		}
		input, name := t.input(stream.Place, from, grouping)
		if inputs[to] == nil {
			inputs[to] = yamlfile.NewList(stream.Place)
		}
		ends := [3]string{from, to, name}
		if at, repeated := position[ends]; repeated {
			inputs[to].Items[at] = input
		} else {
			position[ends] = len(inputs[to].Items)
			inputs[to].Items = append(inputs[to].Items, input)
		}
	}
	return inputs
}

func (t *translator) input(at yamlfile.Place, from string, grouping *yamlfile.Node) (input *yamlfile.Node, stream string) {
	t.Keys(grouping, "a grouping", "type", "args", "streamId", "customClass")
	stream = cmp.Or(t.Text(grouping.Get("streamId"), "streamId"), component.DefaultStream)
	kind, fields := t.grouping(grouping)
	input = yamlfile.NewMap(at)
	input.Put("from", yamlfile.NewText(at, from))
	if stream != component.DefaultStream {
		input.Put("stream", yamlfile.NewText(at, stream))
	}
	if kind != component.Shuffle && kind != component.Fields {
		input.Put("grouping", yamlfile.NewText(at, string(kind)))
	}
	if len(fields.List()) > 0 {
		input.Put("fields", fields)
	}
	return input, stream
}

func (t *translator) grouping(node *yamlfile.Node) (kind component.Grouping, fields *yamlfile.Node) {
	stated := t.Choice(node.Get("type"), "type", "SHUFFLE", "FIELDS", "ALL", "GLOBAL", "NONE", "DIRECT", "LOCAL_OR_SHUFFLE", "CUSTOM")
	switch stated {
	case "FIELDS":
		if node.Get("args").Absent() {
			t.Errorf(node.Place, "the FIELDS grouping needs args: [FIELD, ...]")
		}
		if fields = t.fieldsOf(node.Place, node.Get("args")); len(fields.Items) == 0 {
			return component.Global, nil
		}
		return component.Fields, fields
	case "CUSTOM":
		custom := node.Get("customClass")
		if class := t.Text(custom.Get("className"), "className"); class != partialKeyClass {
			t.refuseClass(node.Place, "the custom grouping", class, "use FIELDS, or DIRECT and choose the task in the sender", partialKeyClass)
			return component.Shuffle, nil
		}
		return component.PartialKey, t.fieldsOf(node.Place, custom.Get("constructorArgs"))
	}
	return component.Grouping(strings.ReplaceAll(strings.ToLower(stated), "_", "-")), nil
}
