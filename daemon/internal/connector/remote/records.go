package remote

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"rainband/daemon/internal/connector"
	"rainband/multilang/component"
	"rainband/shell-adapters/columns"
)

const (
	// Base64 is the format of a record that is not text.
	Base64 = "base64"
	// TurnTime is how long one turn of a spout may wait for records.
	TurnTime  = 50 * time.Millisecond
	turnBytes = 256 << 10
)

// WithMetadata adds to a spout's fields the metadata that its options ask for, out of what is known.
func WithMetadata(with component.Options, fields []string, known ...string) ([]string, error) {
	for _, name := range with.List("metadata") {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("metadata names %q; there are %s", name, strings.Join(known, ", "))
		}
		if slices.Contains(fields, name) {
			return nil, fmt.Errorf("there would be two fields named %s; metadata adds its own after the outputs", name)
		}
		fields = append(slices.Clip(fields), name)
	}
	return fields, nil
}

// Turn gathers the tuples of one turn of a spout: the fields of each record, and then its metadata.
type Turn struct {
	// Fields are those that come from the record itself.
	Fields   []string
	Metadata []string

	out     component.SpoutOutput
	decoder connector.Decoder
	base64  bool
	tuples  component.Tuples
	ids     []component.RecordID
	idText  []byte
	single  component.Tuples
	values  [][]byte
}

// NewTurn reads records in a format: text, jsonl or [Base64].
func NewTurn(task *component.Task, with component.Options, format string, out component.SpoutOutput) *Turn {
	fields, metadata := task.Outputs[component.DefaultStream], with.List("metadata")
	t := &Turn{Fields: fields[:len(fields)-len(metadata)], Metadata: metadata, out: out, base64: format == Base64}
	if t.base64 {
		format = columns.Text
	}
	t.decoder.Decoder = columns.NewDecoder(format, t.Fields, with.Map("types"), with.List("optional")...)
	return t
}

// Add takes a record, its id as the text of a JSON value, and a JSON value for each of Metadata.
func (t *Turn) Add(id, record []byte, metadata [][]byte) error {
	if t.base64 {
		record = base64.StdEncoding.AppendEncode(nil, record)
	} else {
		record = bytes.TrimPrefix(record, []byte("\uFEFF"))
	}
	into := &t.tuples
	if len(metadata) > 0 {
		t.single.Reset()
		into = &t.single
	}
	before := into.Len()
	if err := t.decoder.Decode(into, record); err != nil {
		return err
	}
	if into.Len() == before {
		return errors.New("it is blank")
	}
	if len(metadata) > 0 {
		t.values = append(t.single.At(0).Values(t.values[:0]), metadata...)
		t.tuples.AppendValues(t.values...)
	}
	t.addID(id)
	return nil
}

// AddNulls takes a record that has only metadata.
func (t *Turn) AddNulls(id []byte, metadata [][]byte) {
	t.tuples.AppendValues(append(slices.Repeat([][]byte{[]byte("null")}, len(t.Fields)), metadata...)...)
	t.addID(id)
}

func (t *Turn) addID(id []byte) {
	t.idText = append(t.idText, id...)
	t.ids = append(t.ids, t.idText[len(t.idText)-len(id):])
}

// Full reports whether the turn has all that was asked for, or all that it should hold.
func (t *Turn) Full(request component.Request) bool {
	return t.tuples.Len() >= request.Max || t.tuples.Size() >= turnBytes
}

// Emit sends the tuples, and starts the next turn.
func (t *Turn) Emit() {
	t.out.Emit(component.Emission{Tuples: t.tuples}, t.ids)
	t.tuples.Reset()
	t.ids, t.idText = t.ids[:0], t.idText[:0]
}
