package yamlfile

import (
	"encoding/json"
	"slices"
	"strings"
)

// The methods in this file read a node as one type. An absent node gives the zero value, and one of
// another type is reported as well. `what` names the value in messages.

// Map returns the entries of a map.
func (r *Report) Map(n *Node, what string) []Pair {
	if n.Absent() {
		return nil
	}
	if n.Kind != Map {
		r.Errorf(n.Place, "%s must be a map, not %s; write `key: value`, with a space after the colon", what, n.Describe())
	}
	return n.Pairs
}

// Keys reports the keys of a map that are not among the known ones.
func (r *Report) Keys(n *Node, what string, known ...string) {
	for _, pair := range r.Map(n, what) {
		if !slices.Contains(known, pair.Key) {
			r.Errorf(pair.Place, "unknown key %q in %s; %s", pair.Key, what, Hint(pair.Key, known))
		}
	}
}

// List returns the items of a list. Any other value stands for a list of itself.
func (n *Node) List() []*Node {
	switch {
	case n.Absent():
		return nil
	case n.Kind == List:
		return n.Items
	}
	return []*Node{n}
}

// Text returns a scalar as it was written, so that `no`, `010` and `1.10` stay what they are.
func (r *Report) Text(n *Node, what string) string {
	if n.Absent() {
		return ""
	}
	if n.Kind != Scalar {
		r.Errorf(n.Place, "%s must be text, not %s; put it in quotes", what, n.Describe())
	}
	return n.Text
}

// Texts returns a list of scalars. An item spelt `null` or `~` is that text.
func (r *Report) Texts(n *Node, what string) []string {
	var texts []string
	for _, item := range n.List() {
		if item.Absent() {
			texts = append(texts, item.Text)
		} else {
			texts = append(texts, r.Text(item, "each item of "+what))
		}
	}
	return texts
}

// Choice returns one of the choices, or "".
func (r *Report) Choice(n *Node, what string, choices ...string) string {
	text := r.Text(n, what)
	if n.Is(Scalar) && !slices.Contains(choices, text) {
		r.Errorf(n.Place, "%s cannot be %s; %s", what, n.Describe(), Hint(text, choices))
		return ""
	}
	return text
}

// Bool returns a boolean.
func (r *Report) Bool(n *Node, what string) bool {
	if n.Absent() {
		return false
	}
	flag, ok := ParseBool(n.Text)
	if !ok {
		r.Errorf(n.Place, "%s must be true or false, not %s", what, n.Describe())
	}
	return flag
}

// Int returns a whole number from least to most.
func (r *Report) Int(n *Node, what string, least, most int64) int64 {
	if n.Absent() {
		return 0
	}
	spelt, _ := Resolve(n.Text).(json.Number)
	number, err := spelt.Int64()
	switch {
	case leadingZero.MatchString(n.Text):
		r.Errorf(n.Place, "%s is %s, which could be decimal or octal; drop the leading zero", what, n.Text)
	case strings.Contains(n.Text, "${"):
		r.Errorf(n.Place, "%s must be a whole number; variables are filled only under with, env and config", what)
	case !integer.MatchString(n.Text):
		r.Errorf(n.Place, "%s must be a whole number, not %s", what, n.Describe())
	case err != nil || number < least || number > most:
		r.Errorf(n.Place, "%s must be from %d to %d, not %.40s", what, least, most, n.Text)
	default:
		return number
	}
	return 0
}

// Value returns any node as JSON's types: nil, bool, string, json.Number, []any or map[string]any.
func (r *Report) Value(n *Node) any {
	switch {
	case n.Absent():
		return nil
	case n.Kind == List:
		items := make([]any, len(n.Items))
		for i, item := range n.Items {
			items[i] = r.Value(item)
		}
		return items
	case n.Kind == Map:
		entries := make(map[string]any, len(n.Pairs))
		for _, pair := range n.Pairs {
			entries[pair.Key] = r.Value(pair.Value)
		}
		return entries
	}
	value, doubt := n.resolve()
	if doubt != "" {
		r.Errorf(n.Place, "%s", doubt)
	}
	return value
}
