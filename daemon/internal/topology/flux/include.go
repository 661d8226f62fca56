package flux

import (
	"slices"

	"rainband/daemon/internal/yamlfile"
)

const maxIncludes = 16

// definition is one Flux file, or several merged. Spouts, bolts and objects are keyed by id.
type definition struct {
	name                           *yamlfile.Node
	config, objects, spouts, bolts []yamlfile.Pair
	streams                        []*yamlfile.Node
}

func (t *translator) definition(root *yamlfile.Node) *definition {
	for _, key := range []string{"topologySource", "workerHooks"} {
		for _, item := range root.Get(key).List() {
			t.Errorf(item.Place, "%s names the Java class %s, which cannot run here; remove it, and list the spouts, bolts and streams",
				key, t.Text(item.Get("className"), "className"))
		}
	}
	d := &definition{
		config:  t.Map(root.Get("config"), "config"),
		objects: t.byID(root, "components"),
		spouts:  t.byID(root, "spouts"),
		bolts:   t.byID(root, "bolts"),
		streams: root.Get("streams").List(),
	}
	if name := root.Get("name"); !name.Absent() {
		d.name = name
	}
	return d
}

func (t *translator) byID(root *yamlfile.Node, key string) []yamlfile.Pair {
	var pairs []yamlfile.Pair
	seen := map[string]yamlfile.Place{}
	for _, item := range root.Get(key).List() {
		id := t.Text(item.Get("id"), "id")
		if first, repeated := seen[id]; id == "" {
			t.Errorf(item.Place, "an entry of %s has no id; start each with `- id: NAME`", key)
		} else if repeated {
			t.Errorf(item.Place, "the id %q is already used on line %d; rename one of them", id, first.Line)
		} else {
			seen[id] = item.Place
			pairs = append(pairs, yamlfile.Pair{Place: item.Place, Key: id, Value: item})
		}
	}
	return pairs
}

// include merges the included files into whole, and returns whether all could be read.
func (t *translator) include(whole *definition, includes *yamlfile.Node) bool {
	if len(includes.List()) > maxIncludes {
		t.Errorf(includes.Place, "there are %d includes; the limit is %d", len(includes.List()), maxIncludes)
		return false
	}
	complete := true
	for _, include := range includes.List() {
		root := t.readInclude(include)
		if root == nil {
			complete = false
			continue
		}
		if nested := root.Get("includes"); !nested.Absent() {
			t.Notef(nested.Place, "the includes of an included file are not followed, as in Storm")
		}
		whole.merge(t.definition(root), t.Bool(include.Get("override"), "override"))
	}
	return complete
}

func (t *translator) readInclude(include *yamlfile.Node) *yamlfile.Node {
	t.Keys(include, "an include", "file", "resource", "override")
	name := t.Text(include.Get("file"), "file")
	if name == "" {
		t.Errorf(include.Place, "an include names no file; write `- file: NAME`")
		return nil
	}
	file, err := t.Include(name, t.Bool(include.Get("resource"), "resource"))
	if err != nil {
		t.Errorf(include.Place, "cannot include %s: %v", name, err)
		return nil
	}
	return t.parse(file)
}

func (d *definition) merge(other *definition, override bool) {
	if other.name != nil && (override || d.name == nil) {
		d.name = other.name
	}
	d.config = mergePairs(d.config, other.config, override)
	d.objects = mergePairs(d.objects, other.objects, override)
	d.spouts = mergePairs(d.spouts, other.spouts, override)
	d.bolts = mergePairs(d.bolts, other.bolts, override)
	d.streams = slices.Concat(d.streams, other.streams)
}

func mergePairs(own, others []yamlfile.Pair, override bool) []yamlfile.Pair {
	merged := slices.Clone(own)
	position := make(map[string]int, len(own))
	for i, pair := range own {
		position[pair.Key] = i
	}
	for _, pair := range others {
		if at, exists := position[pair.Key]; !exists {
			merged = append(merged, pair)
		} else if override {
			merged[at] = pair
		}
	}
	return merged
}
