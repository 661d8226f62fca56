package columns

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"rainband/multilang/component"
)

// The formats that have one record on each line.
const (
	Text  = "text"
	TSV   = "tsv"
	JSONL = "jsonl"
)

// ErrNotJSON is returned for a line of JSON Lines that does not parse.
var ErrNotJSON = errors.New("it is not one whole JSON value")

// MissingKeyError names a field that an object has no key for.
type MissingKeyError string

func (e MissingKeyError) Error() string { return fmt.Sprintf("the object has no key %q", string(e)) }

// Decoder turns records into tuples. It serves one goroutine.
type Decoder struct {
	format string
	fields []string
	// converters has an entry for each field, or is nil if no field has a type.
	converters []Converter
	optional   []bool
	columns    [][]byte
	tuple      []byte
}

// CheckTypes reports a type that is unknown, or is given to something other than a field.
func CheckTypes(fields []string, types map[string]string) error {
	for _, field := range slices.Sorted(maps.Keys(types)) {
		if !slices.Contains(fields, field) {
			return fmt.Errorf("types names %s, which is not among the outputs %v", field, fields)
		}
		if _, err := ConverterFor(field, types[field]); err != nil {
			return err
		}
	}
	return nil
}

// NewDecoder takes types that have passed [CheckTypes]. An optional field is null where an object
// lacks its key, or where it has a type and its column is empty.
func NewDecoder(format string, fields []string, types map[string]string, optional ...string) *Decoder {
	made := &Decoder{format: format, fields: fields}
	for _, field := range fields {
		made.optional = append(made.optional, slices.Contains(optional, field))
		if len(types) > 0 {
			made.converters = append(made.converters, converters[types[field]])
		}
	}
	return made
}

// Decode adds the tuple of a line. A blank line has one only where it can be a single empty value.
func (d *Decoder) Decode(into *component.Tuples, line []byte) error {
	switch {
	case d.format == JSONL:
		return d.decodeJSON(into, bytes.TrimSpace(line))
	case d.format != TSV:
		d.columns = append(d.columns[:0], line)
	case len(line) == 0 && len(d.fields) > 1:
		return nil
	default:
		d.columns = slices.AppendSeq(d.columns[:0], bytes.SplitSeq(line, []byte("\t")))
	}
	if len(d.columns) != len(d.fields) {
		return fmt.Errorf("it has %d tab-separated columns, for the fields %v", len(d.columns), d.fields)
	}
	return d.DecodeColumns(into, d.columns)
}

// DecodeColumns adds the tuple of a record that is already split into a text for each field.
func (d *Decoder) DecodeColumns(into *component.Tuples, columns [][]byte) error {
	if d.converters == nil {
		return into.AppendText(columns...)
	}
	return d.assemble(into, columns, func(tuple, column []byte, field int) ([]byte, error) {
		switch convert := d.converters[field]; {
		case convert == nil:
			return component.AppendString(tuple, column)
		case d.optional[field] && len(bytes.TrimSpace(column)) == 0:
			return append(tuple, "null"...), nil
		default:
			return convert(tuple, column)
		}
	})
}

// decodeJSON takes an object keyed by field name, a list of the values, or the value of the only field.
func (d *Decoder) decodeJSON(into *component.Tuples, line []byte) error {
	if len(line) == 0 {
		return nil
	}
	if err := d.splitJSON(line); err != nil {
		return err
	}
	if len(d.columns) != len(d.fields) {
		return fmt.Errorf("it has %d values, for the fields %v", len(d.columns), d.fields)
	}
	return d.assemble(into, d.columns, func(tuple, value []byte, field int) ([]byte, error) {
		if d.converters == nil || d.converters[field] == nil || string(value) == "null" {
			return append(tuple, value...), nil
		}
		if text, isString := component.Unquote(value); isString {
			value = text
		}
		return d.converters[field](tuple, value)
	})
}

func (d *Decoder) splitJSON(line []byte) error {
	d.columns = d.columns[:0]
	switch {
	case line[0] == '{':
		return d.splitObject(line)
	case !json.Valid(line):
		return ErrNotJSON
	case line[0] == '[':
		d.columns = component.Tuple(line).Values(d.columns)
	default:
		d.columns = append(d.columns, line)
	}
	return nil
}

func (d *Decoder) splitObject(line []byte) error {
	d.columns = append(d.columns, make([][]byte, len(d.fields))...)
	whole := component.EachMember(line, func(key, value []byte) {
		name, _ := component.Unquote(key)
		for i, field := range d.fields {
			if field == string(name) {
				d.columns[i] = value
			}
		}
	})
	if !whole {
		return ErrNotJSON
	}
	for i, value := range d.columns {
		if value == nil && !d.optional[i] {
			return MissingKeyError(d.fields[i])
		} else if value == nil {
			d.columns[i] = []byte("null")
		}
	}
	return nil
}

func (d *Decoder) assemble(into *component.Tuples, columns [][]byte, add func(tuple, column []byte, field int) ([]byte, error)) error {
	d.tuple = append(d.tuple[:0], '[')
	for i, column := range columns {
		if i > 0 {
			d.tuple = append(d.tuple, ',')
		}
		var err error
		if d.tuple, err = add(d.tuple, column, i); err != nil {
			return fmt.Errorf("%s: %w", d.fields[i], err)
		}
	}
	d.tuple = append(d.tuple, ']')
	return into.Append(d.tuple)
}
