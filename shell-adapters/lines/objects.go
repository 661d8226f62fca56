package lines

import (
	"bytes"
	"strings"

	"rainband/multilang/component"
)

// Objects writes tuples as JSON objects keyed by field name, one on each line. Values keep their spelling.
type Objects struct {
	keys   [][]byte // each with the punctuation around it
	values [][]byte
}

// NewObjects writes tuples that have these fields.
func NewObjects(fields []string) *Objects {
	keys := make([][]byte, len(fields))
	for i, field := range fields {
		if i > 0 {
			keys[i] = []byte{','}
		}
		key, _ := component.AppendString(keys[i], []byte(strings.ToValidUTF8(field, "\uFFFD")))
		keys[i] = append(key, ':')
	}
	return &Objects{keys: keys}
}

// Values is [component.Tuple.Values] for a tuple of a known width. A single value needs no scan to find its end.
func Values(into [][]byte, tuple component.Tuple, width int) [][]byte {
	if width == 1 {
		return append(into, bytes.TrimSpace(tuple[1:len(tuple)-1]))
	}
	return tuple.Values(into)
}

// Append adds the line of one tuple.
func (o *Objects) Append(into []byte, tuple component.Tuple) []byte {
	o.values = Values(o.values[:0], tuple, len(o.keys))
	into = append(into, '{')
	for i, value := range o.values {
		into = append(append(into, o.keys[i]...), value...)
	}
	return append(into, '}', '\n')
}

// AppendBatch adds a line for each tuple of a batch that task received.
func AppendBatch(into []byte, task *component.Task, batch component.Batch) []byte {
	objects := NewObjects(task.Sources[batch.Component][batch.Stream])
	for i := range batch.Tuples.Len() {
		into = objects.Append(into, batch.Tuples.At(i))
	}
	return into
}
