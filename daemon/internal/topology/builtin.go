package topology

import (
	"maps"
	"math"
	"slices"
	"strings"

	"rainband/daemon/internal/yamlfile"
	"rainband/multilang/component"
)

// FindBuiltin returns the declaration of the built-in that a component uses.
func FindBuiltin(catalogue []component.Builtin, c *Component) (component.Builtin, bool) {
	for _, builtin := range catalogue {
		if builtin.Name == c.Use && roleOf(builtin) == c.Role {
			return builtin, true
		}
	}
	return component.Builtin{}, false
}

func roleOf(builtin component.Builtin) Role {
	if builtin.NewSpout != nil {
		return Spout
	}
	return Bolt
}

func (l *loader) builtin(d *draft) {
	d.Use = l.Text(d.node.Get("use"), "use")
	builtin, found := FindBuiltin(l.Builtins, d.Component)
	if !found {
		d.outputsUnknown = true
		l.fill(d.node.Get("with")) // its variables still count as used
		l.reportUnknownBuiltin(d)
		return
	}
	before := l.Count()
	l.options(d, builtin)
	if l.Count() > before {
		d.outputsUnknown = true
		return
	}
	if builtin.Check != nil {
		if err := builtin.Check(d.With); err != nil {
			l.Errorf(d.at, "%s: %v", d, err)
		}
	}
	l.checkInputFiles(d, builtin)
	l.builtinOutputs(d, builtin)
}

// limitToOneTask overrides a topology-wide number of tasks, and refuses one that the component states.
func (l *loader) limitToOneTask(d *draft) {
	builtin, _ := FindBuiltin(l.Builtins, d.Component)
	if builtin.OneTask == nil || d.Tasks == 1 || builtin.OneTask(d.With) == "" {
		return
	}
	if !d.node.Get("parallelism").Absent() || !d.node.Get("tasks").Absent() {
		l.Errorf(d.at, "%s can have only one task, since %s; remove parallelism and tasks", d, builtin.OneTask(d.With))
	}
	d.Tasks, d.Parallelism = 1, 1
}

func (l *loader) reportUnknownBuiltin(d *draft) {
	at := d.node.Get("use").Place
	var names []string
	for _, builtin := range l.Builtins {
		if roleOf(builtin) == d.Role {
			names = append(names, builtin.Name)
		} else if builtin.Name == d.Use {
			l.Errorf(at, "the built-in %s is a %s; move %s under %[2]ss", d.Use, roleOf(builtin), d.ID)
			return
		}
	}
	l.Errorf(at, "there is no built-in %s %q; %s", d.Role, d.Use, yamlfile.Hint(d.Use, names))
}

func (l *loader) options(d *draft, builtin component.Builtin) {
	with := d.node.Get("with")
	names := make([]string, len(builtin.Options))
	d.With = component.Options{}
	for i, option := range builtin.Options {
		names[i] = option.Name
		if node := with.Get(option.Name); !node.Absent() {
			d.With[option.Name] = l.option(node, option)
			if option.Secret {
				d.Secrets = append(d.Secrets, option.Name)
			}
		} else if option.Required {
			l.Errorf(d.at, "%s needs the option %s; add with: {%[2]s: ...}", d, option.Name)
		} else {
			setDefault(d.With, option)
		}
	}
	for _, pair := range l.Map(with, "with") {
		if !slices.Contains(names, pair.Key) {
			l.fill(pair.Value)
			l.Errorf(pair.Place, "the built-in %s has no option %q; %s", d.Use, pair.Key, yamlfile.Hint(pair.Key, names))
		}
	}
}

func (l *loader) option(node *yamlfile.Node, option component.Option) any {
	if option.Type == component.List || option.Type == component.Map {
		return l.collectionOption(l.fill(node), option)
	}
	isPath := option.Type == component.InputPath || option.Type == component.OutputPath
	if node = l.fillText(node, isPath); node.Absent() {
		return nil
	}
	switch {
	case hasEnvReference(node.Text) && (!isPath && option.Type != component.Text || option.OneOf != nil):
		l.Errorf(node.Place, "%s is checked before the topology starts, so it cannot come from ${env:...}; use --var", option.Name)
		return nil
	case option.Type == component.Boolean:
		return l.Bool(node, option.Name)
	case option.Type == component.Integer:
		return l.Int(node, option.Name, math.MinInt64, math.MaxInt64)
	case option.Type == component.Duration:
		parent := yamlfile.NewMap(node.Place)
		parent.Put(option.Name, node)
		return l.duration(parent, option.Name).String()
	case option.OneOf != nil:
		return l.Choice(node, option.Name, option.OneOf...)
	case isPath && node.Is(yamlfile.Scalar) && node.Text == "":
		l.Errorf(node.Place, "%s is empty; name a file", option.Name)
	case isPath && strings.HasPrefix(node.Text, "~/"):
		l.Errorf(node.Place, "%s starts with ~, which only a shell expands; write ${env:HOME}, or the full path", option.Name)
	}
	return l.Text(node, option.Name)
}

// collectionOption returns a list or a map in the types that it has after a trip through JSON.
func (l *loader) collectionOption(node *yamlfile.Node, option component.Option) any {
	if option.Type == component.Map {
		entries := map[string]any{}
		for key, text := range l.textMap(node, option.Name) {
			entries[key] = text
		}
		return entries
	}
	items := []any{}
	for _, item := range node.List() {
		items = append(items, l.Text(item, option.Name))
	}
	return items
}

// checkInputFiles looks for the files that must be on this machine already.
func (l *loader) checkInputFiles(d *draft, builtin component.Builtin) {
	if d.With.Bool("shared") || d.With.Bool("follow") || len(d.Placement) > 0 {
		return
	}
	for _, option := range builtin.Options {
		path := d.With.Text(option.Name)
		if node := d.node.Get("with").Get(option.Name); option.Type == component.InputPath && !node.Absent() &&
			path != "-" && !strings.ContainsAny(path, "$*?[") {
			l.requireFile(d, node.Place, path)
		}
	}
}

// builtinOutputs takes the streams from the declaration. The file's own `outputs` may rename their fields.
func (l *loader) builtinOutputs(d *draft, builtin component.Builtin) {
	renamed := d.Outputs
	d.Outputs = nil
	if builtin.Fields != nil {
		fields, err := builtin.Fields(d.With, renamed[component.DefaultStream])
		if err != nil {
			l.Errorf(d.at, "%s: %v", d, err)
			d.outputsUnknown = true
			return
		}
		d.Outputs = map[string][]string{component.DefaultStream: fields}
		delete(renamed, component.DefaultStream) // Fields has had its say, and may have added some
	} else if builtin.Outputs != nil {
		d.Outputs = maps.Clone(builtin.Outputs(d.With))
	}
	for _, name := range slices.Sorted(maps.Keys(renamed)) {
		fields, emitted := d.Outputs[name]
		if at := d.node.Get("outputs").Place; !emitted {
			l.Errorf(at, "%s: the built-in %s emits nothing on stream %s; remove outputs", d, d.Use, name)
		} else if len(fields) != len(renamed[name]) {
			l.Errorf(at, "%s: the built-in %s emits [%s]; outputs may only rename those", d, d.Use, strings.Join(fields, ", "))
		} else {
			d.Outputs[name] = renamed[name]
		}
	}
}
