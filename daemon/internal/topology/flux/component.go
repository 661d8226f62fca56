package flux

import (
	"slices"
	"strings"

	"rainband/daemon/internal/config"
	"rainband/daemon/internal/topology"
	"rainband/daemon/internal/yamlfile"
	"rainband/multilang/component"
)

// The Java classes that have a counterpart.
const (
	shellSpoutClass = "org.apache.storm.flux.wrappers.spouts.FluxShellSpout"
	shellBoltClass  = "org.apache.storm.flux.wrappers.bolts.FluxShellBolt"
	logBoltClass    = "org.apache.storm.flux.wrappers.bolts.LogInfoBolt"
	fieldsClass     = "org.apache.storm.tuple.Fields"
	partialKeyClass = "org.apache.storm.grouping.PartialKeyGrouping"
)

var resourceKeys = []string{"cpuLoad", "onHeapMemoryLoad", "offHeapMemoryLoad"}

// refuseClass reports a class that is not one of the usable ones.
func (t *translator) refuseClass(at yamlfile.Place, what, class, fix string, usable ...string) {
	if class == "" {
		t.Errorf(at, "%s has no className", what)
	} else if nearest := yamlfile.Nearest(class, usable); nearest != "" {
		t.Errorf(at, "%s is the unknown class %s; did you mean %q?", what, class, nearest)
	} else {
		t.Errorf(at, "%s is the Java class %s, which cannot run here; %s", what, class, fix)
	}
}

// objects reads `components`. Only lists of fields mean anything without a JVM.
func (t *translator) objects(objects []yamlfile.Pair) {
	t.fieldLists = map[string]*yamlfile.Node{}
	for _, object := range objects {
		if class := t.Text(object.Value.Get("className"), "className"); class != fieldsClass {
			t.refuseClass(object.Place, "component "+object.Key, class, "remove it", fieldsClass)
		}
		t.fieldLists[object.Key] = t.fieldsOf(object.Place, object.Value.Get("constructorArgs"))
	}
}

// fieldsOf reads arguments that are field names, one list of them, or a reference to a Fields object.
func (t *translator) fieldsOf(at yamlfile.Place, arguments *yamlfile.Node) *yamlfile.Node {
	items := arguments.List()
	if len(items) != 1 {
		return t.texts(yamlfile.NewList(at, items...), "the fields")
	}
	ref := items[0].Get("ref")
	if ref == nil {
		return t.texts(items[0], "the fields")
	}
	switch fields := t.fieldLists[ref.Text]; {
	case fields == nil:
		t.Errorf(ref.Place, "there is no entry %q in components before this", ref.Text)
	case len(fields.Items) > topology.MaxFields:
		t.Errorf(ref.Place, "%s has %d fields; the limit is %d", ref.Text, len(fields.Items), topology.MaxFields)
	default:
		return fields
	}
	return yamlfile.NewList(at)
}

// texts returns a list whose items are text, however they were spelt.
func (t *translator) texts(node *yamlfile.Node, what string) *yamlfile.Node {
	list := yamlfile.NewList(node.Place)
	for _, text := range t.Texts(node, what) {
		list.Items = append(list.Items, yamlfile.NewText(node.Place, text))
	}
	return list
}

// shell is a FluxShellSpout or FluxShellBolt as its methods are called.
type shell struct {
	run, outputs, config, env *yamlfile.Node
}

func (t *translator) component(entry yamlfile.Pair, role string) *yamlfile.Node {
	what, node, at := role+" "+entry.Key, entry.Value, entry.Place
	t.Keys(node, what, append([]string{
		"id", "className", "constructorArgs", "configMethods", "properties", "factory", "factoryArgs", "parallelism", "numTasks",
	}, resourceKeys...)...)
	if slices.ContainsFunc(resourceKeys, func(key string) bool { return node.Get(key) != nil }) {
		t.Notef(at, "%s: CPU and memory loads have no effect here", what)
	}
	s := shell{outputs: yamlfile.NewMap(at), config: yamlfile.NewMap(at), env: yamlfile.NewMap(at)}
	translated := yamlfile.NewMap(at)
	usable := map[string][]string{"spout": {shellSpoutClass}, "bolt": {shellBoltClass, logBoltClass}}[role]
	switch class := t.Text(node.Get("className"), "className"); {
	case !slices.Contains(usable, class):
		t.refuseClass(at, what, class, "port it to a script, and run that with "+usable[0], usable...)
	case node.Get("factory") != nil:
		t.Errorf(at, "%s: %s has no factory method; use constructorArgs", what, class)
	case class == logBoltClass:
		translated.Put("use", yamlfile.NewText(at, "log"))
	case t.construct(&s, entry, what):
		t.configure(&s, node, what)
		translated.Put("run", s.run)
	}
	translated.Put("parallelism", node.Get("parallelism"))
	// As a configuration key, it may be less than the parallelism, which Storm allows.
	if tasks := node.Get("numTasks"); !tasks.Absent() && tasks.Text != "-1" {
		s.config.Set(config.Tasks.Name, tasks)
	}
	s.describe(translated)
	return translated
}

// describe adds the outputs, configuration and environment to a component of a topology file.
func (s *shell) describe(into *yamlfile.Node) {
	if only := s.outputs.Get(component.DefaultStream); len(s.outputs.Pairs) == 1 && len(only.List()) > 0 {
		into.Put("outputs", only)
	} else if len(s.outputs.Pairs) > 0 {
		into.Put("outputs", s.outputs)
	}
	if len(s.config.Pairs) > 0 {
		into.Put("config", s.config)
	}
	if len(s.env.Pairs) > 0 {
		into.Put("env", s.env)
	}
}

func (t *translator) construct(s *shell, entry yamlfile.Pair, what string) bool {
	arguments := entry.Value.Get("constructorArgs").List()
	if len(arguments) == 0 || len(arguments) > 2 ||
		slices.ContainsFunc(arguments, func(argument *yamlfile.Node) bool { return !argument.Is(yamlfile.List) }) {
		t.Errorf(entry.Place, "%s needs constructorArgs: [[PROGRAM, ARGUMENT, ...], [FIELD, ...]], where the fields are optional", what)
		return false
	}
	s.run = t.texts(arguments[0], "the command")
	if len(arguments) == 2 {
		s.outputs.Set(component.DefaultStream, t.texts(arguments[1], "the fields"))
	}
	return true
}

// configure sets the properties and then calls the methods, in Flux's order.
func (t *translator) configure(s *shell, node *yamlfile.Node, what string) {
	properties, calls := node.Get("properties").List(), node.Get("configMethods").List()
	if len(properties)+len(calls) > maxCalls {
		t.Errorf(node.Place, "%s has more than the limit of %d properties and configMethods", what, maxCalls)
		return
	}
	for _, property := range properties {
		t.Keys(property, "a property of "+what, "name", "value")
		if name, value := t.Text(property.Get("name"), "name"), property.Get("value"); name == "" || value == nil {
			t.Errorf(property.Place, "a property of %s needs a name and a value", what)
		} else {
			t.call(s, property.Place, "set"+strings.ToUpper(name[:1])+name[1:], []*yamlfile.Node{value})
		}
	}
	for _, call := range calls {
		t.Keys(call, "a method of "+what, "name", "args")
		t.call(s, call.Place, t.Text(call.Get("name"), "name"), call.Get("args").List())
	}
}
