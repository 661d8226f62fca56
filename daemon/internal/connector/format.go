package connector

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"rainband/multilang/component"
	"rainband/shell-adapters/columns"
)

// FormatOptions declares how a spout's records become tuples. It goes with [Fields] and [NewDecoder].
// more lists the formats that the spout adds to text and jsonl.
func FormatOptions(more ...string) []component.Option {
	return []component.Option{{
		Name: "format", Type: component.Text, Default: columns.Text, OneOf: append([]string{columns.Text, columns.JSONL}, more...),
		Help: "How a record becomes a tuple.",
	}, {
		Name: "types", Type: component.Map,
		Help: "Converts fields, by name, to `int`, `float`, `bool`, `json` or `string`.",
	}, {
		Name: "optional", Type: component.List,
		Help: "Fields that are null where a record has no value for them.",
	}}
}

// Fields is [component.Builtin.Fields] for a spout with [FormatOptions].
func Fields(with component.Options, declared []string) ([]string, error) {
	switch format := with.Text("format"); {
	case format != columns.Text && len(declared) == 0:
		return nil, fmt.Errorf("format: %s takes each field from the record by its name; add outputs: [NAME, ...]", format)
	case len(declared) == 0:
		declared = []string{"line"}
	case format == columns.Text && len(declared) > 1:
		return nil, fmt.Errorf("format: text makes one field of each record; to pick [%s] by name, set format: jsonl, or csv for a file with a header",
			strings.Join(declared, ", "))
	}
	for _, field := range with.List("optional") {
		if !slices.Contains(declared, field) {
			return nil, fmt.Errorf("optional names %s, which is not among the outputs %v", field, declared)
		}
	}
	return declared, columns.CheckTypes(declared, with.Map("types"))
}

// Decoder turns the records of a spout with [FormatOptions] into tuples. It serves one goroutine.
type Decoder struct{ *columns.Decoder }

// NewDecoder returns a decoder for the task's default stream.
func NewDecoder(task *component.Task, with component.Options) Decoder {
	fields := task.Outputs[component.DefaultStream]
	return Decoder{columns.NewDecoder(with.Text("format"), fields, with.Map("types"), with.List("optional")...)}
}

// Decode adds the tuple of one record of text or JSON. A blank record of JSON has none.
func (d Decoder) Decode(into *component.Tuples, record []byte) error {
	err := d.Decoder.Decode(into, record)
	if err == nil {
		return nil
	}
	if _, missing := errors.AsType[columns.MissingKeyError](err); missing {
		return fmt.Errorf("%w; list it under `optional` to get null", err)
	}
	if errors.Is(err, columns.ErrNotJSON) && (bytes.HasPrefix(record, []byte("[")) || string(record) == "{") {
		return fmt.Errorf("%w; jsonl has a record on each line, which `jq -c '.[]'` makes of a JSON list", err)
	}
	return err
}

// AlwaysResumable is [component.Builtin.Resumable] for a spout that can resume whatever its options.
func AlwaysResumable(component.Options) error { return nil }
