// Package flux translates Storm's Flux YAML into the tree of a topology file. Every node keeps its place
// in the Flux file, so the checks of package topology point at what the user wrote.
package flux

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"rainband/daemon/internal/yamlfile"
)

// File is a Flux file's name, for messages, and its text.
type File struct {
	Name string
	Data []byte
}

// Options is what Flux's command line says.
type Options struct {
	// Filter, if set, is the properties file that fills `${key}`. Vars overrides it.
	Filter *File
	Vars   map[string]string
	// LookupEnv, if set, fills `${ENV-NAME}`.
	LookupEnv func(string) (string, bool)
	// Include finds an included file. resource says that Storm would look for it on the class path.
	Include func(name string, resource bool) (File, error)
}

// outline parses a file just well enough to see its shape.
func outline(data []byte) *yamlfile.Node {
	return new(yamlfile.Report).Parse("", placeholder.ReplaceAll(data, []byte("x")), yamlfile.Storm)
}

var telltale = regexp.MustCompile(`className|includes|streams|topologySource`)

// Is reports whether a file is written in Flux.
func Is(data []byte) bool {
	if !telltale.Match(data) {
		return false
	}
	root := outline(data)
	if root == nil {
		return strings.Contains(string(data), "className:")
	}
	for _, item := range slices.Concat(root.Get("spouts").List(), root.Get("bolts").List()) {
		if item.Get("className").Is(yamlfile.Scalar) {
			return true
		}
	}
	return !root.Get("spouts").Is(yamlfile.Map) &&
		(root.Get("includes") != nil || root.Get("streams") != nil || root.Get("topologySource") != nil)
}

// Includes lists the names that a file includes, as they are written.
func Includes(data []byte) []string {
	var names []string
	for _, include := range outline(data).Get("includes").List() {
		if name := include.Get("file"); name.Is(yamlfile.Scalar) {
			names = append(names, name.Text)
		}
	}
	return names
}

// Translate returns the topology that a Flux file describes, or nil if a mistake leaves that unknown.
func Translate(report *yamlfile.Report, file File, options Options) *yamlfile.Node {
	t := &translator{Report: report, Options: options, usedVars: map[string]bool{}, lists: map[string][]*yamlfile.Node{}}
	if !t.readFilter() {
		return nil
	}
	root := t.parse(file)
	if root == nil {
		return nil
	}
	whole := t.definition(root)
	if !t.include(whole, root.Get("includes")) {
		return nil
	}
	t.checkVarsUsed(file)
	if top := t.topology(root.Place, whole); !report.Failed() {
		return top
	}
	return nil
}

// translator holds the state of one Translate.
type translator struct {
	*yamlfile.Report
	Options
	properties map[string]string
	usedVars   map[string]bool
	// lists holds the properties that have been read as lists.
	lists map[string][]*yamlfile.Node
	// fieldLists holds the `components` of class Fields, by id.
	fieldLists map[string]*yamlfile.Node
}

func (t *translator) parse(file File) *yamlfile.Node {
	data, ok := t.substitute(file)
	if !ok {
		return nil
	}
	root := t.Parse(file.Name, data, yamlfile.Storm)
	t.Keys(root, "the Flux file",
		"name", "config", "includes", "components", "spouts", "bolts", "streams", "topologySource", "workerHooks")
	return root
}

func (t *translator) topology(at yamlfile.Place, whole *definition) *yamlfile.Node {
	top := yamlfile.NewMap(at)
	if whole.name != nil {
		name := strings.ReplaceAll(t.Text(whole.name, "name"), " ", "-")
		if name != whole.name.Text {
			t.Notef(whole.name.Place, "a name cannot hold spaces, so the topology is called %s", name)
		}
		top.Put("name", yamlfile.NewText(whole.name.Place, name))
	}
	top.Put("shims", &yamlfile.Node{Place: at, Kind: yamlfile.Scalar, Text: "true", Plain: true})
	if len(whole.config) > 0 {
		top.Put("config", literal(&yamlfile.Node{Place: at, Kind: yamlfile.Map, Pairs: whole.config}))
	}
	t.objects(whole.objects)
	inputs := t.inputs(whole)
	spouts, bolts := yamlfile.NewMap(at), yamlfile.NewMap(at)
	for _, spout := range whole.spouts {
		spouts.Put(spout.Key, t.component(spout, "spout"))
	}
	for _, bolt := range whole.bolts {
		if node := t.component(bolt, "bolt"); inputs[bolt.Key] != nil {
			node.Put("inputs", inputs[bolt.Key])
			bolts.Put(bolt.Key, node)
		} else {
			t.Notef(bolt.Place, "no stream leads to bolt %s, so it is left out, as it is in Storm", bolt.Key)
		}
	}
	top.Put("spouts", spouts)
	top.Put("bolts", bolts)
	return top
}

// literal respells values so that a topology file gives them the meaning that they have in Flux.
// Only `${env:NAME}` stays a reference.
func literal(node *yamlfile.Node) *yamlfile.Node {
	escape := strings.NewReplacer("${env:", "${env:", "${", "$${")
	return node.MapScalars(func(scalar *yamlfile.Node) *yamlfile.Node {
		respelt := yamlfile.NewText(scalar.Place, escape.Replace(scalar.Text))
		respelt.Plain = scalar.Plain
		if flag, isBool := yamlfile.ParseBool(scalar.Text); isBool && scalar.Plain {
			respelt.Text = strconv.FormatBool(flag)
		}
		return respelt
	})
}
