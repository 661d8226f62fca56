package pipe

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"rainband/multilang/component"
	"rainband/shell-adapters/columns"
)

// decoder turns a command's lines into tuples. It serves one goroutine.
type decoder struct {
	format string
	fields []string
	// converters has an entry for each field, or is nil if no field has a type.
	converters []columns.Converter
	columns    [][]byte
	tuple      []byte
	object     map[string]json.RawMessage
}

func checkOutputs(spec Spec, fields []string) error {
	for _, field := range slices.Sorted(maps.Keys(spec.Types)) {
		if !slices.Contains(fields, field) {
			return fmt.Errorf("types names %s, which is not among the outputs %v", field, fields)
		}
	}
	return checkWidth(spec.Out, "the output", fields)
}

func newDecoder(spec Spec, fields []string) *decoder {
	made := &decoder{format: spec.Out, fields: fields}
	if len(spec.Types) > 0 {
		for _, field := range fields {
			convert, _ := columns.ConverterFor(field, spec.Types[field]) // nil for a field with no type
			made.converters = append(made.converters, convert)
		}
	}
	return made
}

// decode adds the tuple of a line. A blank line has one only where it can be a single empty value.
func (d *decoder) decode(into *component.Tuples, line []byte) error {
	if d.format == JSONL {
		return d.decodeJSON(into, bytes.TrimSpace(line))
	}
	d.columns = d.columns[:0]
	if d.format == TSV {
		if len(line) == 0 && len(d.fields) > 1 {
			return nil
		}
		d.columns = slices.AppendSeq(d.columns, bytes.SplitSeq(line, []byte("\t")))
	} else {
		d.columns = append(d.columns, line)
	}
	if len(d.columns) != len(d.fields) {
		return fmt.Errorf("it has %d tab-separated columns, for the fields %v", len(d.columns), d.fields)
	}
	if d.converters == nil {
		return into.AppendText(d.columns...)
	}
	return d.assemble(into, func(tuple, column []byte, convert columns.Converter) ([]byte, error) {
		if convert == nil {
			convert = component.AppendString
		}
		return convert(tuple, column)
	})
}

// decodeJSON takes an object keyed by field name, a list of the values, or the value of the only field.
func (d *decoder) decodeJSON(into *component.Tuples, line []byte) error {
	if len(line) == 0 {
		return nil
	}
	if err := d.splitJSON(line); err != nil {
		return err
	}
	if len(d.columns) != len(d.fields) {
		return fmt.Errorf("it has %d values, for the fields %v", len(d.columns), d.fields)
	}
	return d.assemble(into, func(tuple, value []byte, convert columns.Converter) ([]byte, error) {
		if convert == nil || string(value) == "null" {
			return append(tuple, value...), nil
		}
		if text, isString := component.Unquote(value); isString {
			value = text
		}
		return convert(tuple, value)
	})
}

var errNotJSON = errors.New("it is not one whole JSON value (jq needs -c)")

func (d *decoder) splitJSON(line []byte) error {
	d.columns = d.columns[:0]
	switch {
	case line[0] == '{':
		clear(d.object)
		if json.Unmarshal(line, &d.object) != nil {
			return errNotJSON
		}
		for _, field := range d.fields {
			value, present := d.object[field]
			if !present {
				return fmt.Errorf("the object has no key %q", field)
			}
			d.columns = append(d.columns, value)
		}
	case !json.Valid(line):
		return errNotJSON
	case line[0] == '[':
		d.columns = component.Tuple(line).Values(d.columns)
	default:
		d.columns = append(d.columns, line)
	}
	return nil
}

func (d *decoder) assemble(into *component.Tuples, add func(tuple, column []byte, convert columns.Converter) ([]byte, error)) error {
	tuple := append(d.tuple[:0], '[')
	for i, column := range d.columns {
		if i > 0 {
			tuple = append(tuple, ',')
		}
		var convert columns.Converter
		if d.converters != nil {
			convert = d.converters[i]
		}
		var err error
		if tuple, err = add(tuple, column, convert); err != nil {
			return fmt.Errorf("%s: %w", d.fields[i], err)
		}
	}
	d.tuple = append(tuple, ']')
	return into.Append(d.tuple)
}
