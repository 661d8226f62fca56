package kafka

import (
	"encoding/base64"
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"rainband/daemon/internal/connector/remote"
	"rainband/multilang/component"
	"rainband/shell-adapters/lines"
)

// encoder turns tuples that have the same fields into records.
type encoder struct {
	// value, key and headers are positions in a tuple, or -1.
	value, key, headers int
	base64              bool
	objects             *lines.Objects
	values              [][]byte
	text                []byte // of every object so far, which the records share
}

func newEncoder(with component.Options, fields []string) *encoder {
	at := func(option string) int { return slices.Index(fields, with.Text(option)) }
	return &encoder{
		value: at("value"), key: at("key"), headers: at("headers"),
		base64: with.Text("format") == remote.Base64, objects: lines.NewObjects(fields),
	}
}

func (e *encoder) encode(r *kgo.Record, tuple component.Tuple) (err error) {
	if max(e.value, e.key, e.headers) >= 0 {
		e.values = tuple.Values(e.values[:0])
	}
	if e.value < 0 {
		start := len(e.text)
		e.text = e.objects.Append(e.text, tuple)
		r.Value = e.text[start : len(e.text)-len("\n")]
	} else if r.Value, err = e.bytes(e.values[e.value]); err != nil {
		return fmt.Errorf("its value: %w", err)
	}
	if e.key >= 0 {
		if r.Key, err = e.bytes(e.values[e.key]); err != nil {
			return fmt.Errorf("its key: %w", err)
		}
	}
	if e.headers >= 0 && !remote.IsNull(e.values[e.headers]) {
		if r.Headers, err = e.headersOf(e.values[e.headers]); err != nil {
			return fmt.Errorf("its headers: %w", err)
		}
	}
	return nil
}

// bytes returns nil for null, which Kafka tells from empty.
func (e *encoder) bytes(value []byte) ([]byte, error) {
	if remote.IsNull(value) {
		return nil, nil
	}
	text, err := remote.Text(value)
	if err != nil || !e.base64 {
		return text, err
	}
	return base64.StdEncoding.AppendDecode([]byte{}, text)
}

func (e *encoder) headersOf(object []byte) (headers []kgo.RecordHeader, err error) {
	if object[0] != '{' {
		return nil, errors.New("the field must hold an object")
	}
	component.EachMember(object, func(key, value []byte) {
		name, badName := remote.Text(key)
		data, badData := e.bytes(value)
		headers, err = append(headers, kgo.RecordHeader{Key: string(name), Value: data}), errors.Join(err, badName, badData)
	})
	return headers, err
}
