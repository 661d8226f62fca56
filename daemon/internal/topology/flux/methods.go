package flux

import (
	"maps"
	"slices"
	"strings"

	"rainband/daemon/internal/yamlfile"
	"rainband/multilang/component"
)

const (
	maxCalls = 1024
	// anyKind marks a parameter that takes any value.
	anyKind yamlfile.Kind = -1
)

// method is one that `configMethods` may call on a shell component.
type method struct {
	usage      string
	parameters []yamlfile.Kind
	apply      func(t *translator, s *shell, args []*yamlfile.Node)
}

var methods = map[string]method{
	"setDefaultStream": {"[[FIELD, ...]]", []yamlfile.Kind{yamlfile.List}, func(t *translator, s *shell, args []*yamlfile.Node) {
		s.outputs.Set(component.DefaultStream, t.texts(args[0], "the fields"))
	}},
	"setNamedStream": {"[STREAM, [FIELD, ...]]", []yamlfile.Kind{yamlfile.Scalar, yamlfile.List}, func(t *translator, s *shell, args []*yamlfile.Node) {
		s.outputs.Set(args[0].Text, t.texts(args[1], "the fields"))
	}},
	"addComponentConfig": {"[KEY, VALUE]", []yamlfile.Kind{yamlfile.Scalar, anyKind}, func(_ *translator, s *shell, args []*yamlfile.Node) {
		s.config.Set(args[0].Text, literal(args[1]))
	}},
	"setEnv":         {"[{NAME: VALUE}]", []yamlfile.Kind{yamlfile.Map}, (*translator).setEnv},
	"changeChildCWD": {"[true] or [false]", []yamlfile.Kind{yamlfile.Scalar}, (*translator).changeChildCWD},
}

func (t *translator) call(s *shell, at yamlfile.Place, name string, args []*yamlfile.Node) {
	called, known := methods[name]
	fits := func(kind yamlfile.Kind, arg *yamlfile.Node) bool { return kind == anyKind || arg.Is(kind) }
	switch {
	case !known:
		t.Errorf(at, "a shell component has no method %q; %s", name, yamlfile.Hint(name, slices.Sorted(maps.Keys(methods))))
	case !slices.EqualFunc(called.parameters, args, fits):
		t.Errorf(at, "%s takes args: %s", name, called.usage)
	case slices.ContainsFunc(args, isReference):
		t.Errorf(at, "%s cannot take a reference to a Java object; write the value itself", name)
	default:
		called.apply(t, s, args)
	}
}

func isReference(node *yamlfile.Node) bool {
	return len(node.Pairs) == 1 && (node.Get("ref") != nil || node.Get("reflist") != nil)
}

// setEnv replaces variables, except that it adds to the end of PATH, as Storm does.
func (t *translator) setEnv(s *shell, args []*yamlfile.Node) {
	s.env = yamlfile.NewMap(args[0].Place)
	for _, pair := range args[0].Pairs {
		text := t.Text(pair.Value, pair.Key)
		if pair.Key == "PATH" {
			text = "${env:PATH}:" + text
		}
		s.env.Put(pair.Key, literal(yamlfile.NewText(pair.Place, text)))
	}
}

// changeChildCWD(false) makes Storm start a child one level above its resources.
func (t *translator) changeChildCWD(s *shell, args []*yamlfile.Node) {
	if t.Bool(args[0], "changeChildCWD") {
		return
	}
	for _, arg := range s.run.Items {
		if inside, ok := strings.CutPrefix(strings.TrimPrefix(arg.Text, "./"), "resources/"); ok {
			arg.Text = "./" + inside
		}
	}
	t.Notef(args[0].Place, "children always start in the resources folder, so resources/ is dropped from this command's paths")
}
