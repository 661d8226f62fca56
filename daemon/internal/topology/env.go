package topology

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"rainband/daemon/internal/config"
)

// In a loaded topology, `${env:NAME}` is the only syntax left in a value. Dollars that are mere text are
// doubled where they come right before `{env:`, so an odd number of them marks a reference.
var (
	envReference     = regexp.MustCompile(`(\$+)\{env:(?:([A-Za-z_]\w*)(:-[^{}]*)?\})?`)
	dollarsBeforeEnv = regexp.MustCompile(`(\$+)\{env:`)
)

// envText builds such a value.
type envText struct{ done, literal strings.Builder }

func (t *envText) addLiteral(text string) { t.literal.WriteString(text) }

func (t *envText) addReference(reference string) {
	literal := t.literal.String()
	t.done.WriteString(escapeEnv(literal) + literal[len(strings.TrimRight(literal, "$")):] + reference)
	t.literal.Reset()
}

func (t *envText) String() string { return t.done.String() + escapeEnv(t.literal.String()) }

func escapeEnv(text string) string { return dollarsBeforeEnv.ReplaceAllString(text, "$1$1{env:") }

func hasEnvReference(text string) bool {
	return slices.ContainsFunc(envReference.FindAllStringSubmatch(text, -1), func(parts []string) bool {
		return len(parts[1])%2 == 1
	})
}

// ResolveEnv returns copies of a component and a configuration with every `${env:NAME}` filled from
// lookup. The copies hold secrets: they are for starting a task, and must not be stored or shown.
func ResolveEnv(c *Component, conf config.Values, lookup func(string) (string, bool)) (*Component, config.Values, error) {
	r := envResolver{lookup: lookup, missing: map[string]bool{}}
	resolved := *c
	resolved.With, resolved.Config = r.entries(c.With), r.entries(c.Config)
	resolved.Env = r.texts(c.Env)
	conf = r.entries(conf)
	if len(r.missing) > 0 {
		names := strings.Join(slices.Sorted(maps.Keys(r.missing)), ", ")
		return nil, nil, fmt.Errorf("%s %s: %w: %s", c.Role, c.ID, errUnsetVariable, names)
	}
	return &resolved, conf, nil
}

var errUnsetVariable = errors.New("this machine's environment lacks a variable that ${env:...} names")

type envResolver struct {
	lookup  func(string) (string, bool)
	missing map[string]bool
}

func (r envResolver) entries(entries map[string]any) map[string]any {
	resolved := maps.Clone(entries)
	for key, value := range entries {
		resolved[key] = r.value(value)
	}
	return resolved
}

func (r envResolver) texts(texts map[string]string) map[string]string {
	resolved := maps.Clone(texts)
	for key, text := range texts {
		resolved[key] = r.text(text)
	}
	return resolved
}

func (r envResolver) value(value any) any {
	switch value := value.(type) {
	case string:
		return r.text(value)
	case map[string]string:
		return r.texts(value)
	case map[string]any:
		return r.entries(value)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = r.value(item)
		}
		return items
	}
	return value
}

func (r envResolver) text(text string) string {
	return envReference.ReplaceAllStringFunc(text, func(found string) string {
		parts := envReference.FindStringSubmatch(found)
		dollars, name := parts[1], parts[2]
		literal := dollars[:len(dollars)/2]
		if len(dollars)%2 == 0 {
			return literal + found[len(dollars):]
		}
		if name == "" {
			return found
		}
		value, isSet := r.lookup(name)
		if fallback, hasDefault := strings.CutPrefix(parts[3], ":-"); hasDefault && value == "" {
			value = fallback
		} else if !isSet {
			r.missing[name] = true
		}
		return literal + value
	})
}
