package redis

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"rainband/daemon/internal/connector/remote"
	"rainband/multilang/component"
)

// template is text in which {name} stands for a field's value. texts is what lies around the names.
type template struct{ texts, names []string }

func parseTemplate(text string) (t template) {
	for {
		before, rest, _ := strings.Cut(text, "{")
		name, after, closed := strings.Cut(rest, "}")
		if !closed || name == "" {
			t.texts = append(t.texts, text)
			return t
		}
		t.texts, t.names, text = append(t.texts, before), append(t.names, name), after
	}
}

func (t template) fill(fields []string, values [][]byte) (string, error) {
	if len(t.names) == 0 {
		return t.texts[0], nil
	}
	filled := []byte(t.texts[0])
	for i, name := range t.names {
		at := slices.Index(fields, name)
		if at < 0 || remote.IsNull(values[at]) {
			return "", fmt.Errorf("%s has no value, so it cannot be part of a key", name)
		}
		text, err := remote.Text(values[at])
		if err != nil {
			return "", fmt.Errorf("%s: %w", name, err)
		}
		filled = append(append(filled, text...), t.texts[i+1]...)
	}
	return string(filled), nil
}

// command makes the same Redis command of each tuple that has certain fields.
type command struct {
	name string
	// fixed is the arguments that follow the key in every command.
	fixed  []any
	key    template
	field  *template
	fields []string
	// value is the position of the one value to write, or -1.
	value  int
	counts bool
	values [][]byte
}

func newCommand(with component.Options, fields []string) *command {
	kind := kindOf(with)
	c := &command{key: parseTemplate(with.Text(kind)), fields: fields, value: slices.Index(fields, with.Text("value")), counts: kind == counter}
	if with.Text("field") != "" {
		c.field = new(parseTemplate(with.Text("field")))
	}
	switch kind {
	case stream:
		if most := with.Int("max_length"); most > 0 {
			c.fixed = []any{"MAXLEN", "~", strconv.FormatInt(most, 10)}
		}
		c.name, c.fixed = "XADD", append(c.fixed, "*")
	case hash:
		c.name = "HSET"
	default:
		if c.name = "INCRBY"; c.field != nil {
			c.name = "H" + c.name
		}
		if c.value >= 0 {
			c.name += "FLOAT"
		}
	}
	return c
}

// build returns a tuple's key, and appends the arguments that vary to args.
func (c *command) build(args []any, tuple component.Tuple) (key string, _ []any, err error) {
	if c.values = tuple.Values(c.values[:0]); len(c.values) != len(c.fields) {
		return "", nil, fmt.Errorf("it has other fields than %v", c.fields)
	}
	if key, err = c.key.fill(c.fields, c.values); err != nil {
		return "", nil, err
	}
	if c.field != nil {
		field, err := c.field.fill(c.fields, c.values)
		if err != nil {
			return "", nil, err
		}
		args = append(args, field)
	}
	switch {
	case c.value >= 0:
		args, err = c.appendValue(args, c.value)
	case c.counts:
		args = append(args, "1")
	default:
		for i := 0; i < len(c.fields) && err == nil; i++ {
			args, err = c.appendValue(append(args, &c.fields[i]), i)
		}
	}
	return key, args, err
}

func (c *command) appendValue(args []any, at int) ([]any, error) {
	text, err := remote.Text(c.values[at])
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.fields[at], err)
	}
	return append(args, text), nil
}
