package sdk

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/big"
	"slices"
	"strconv"

	"rainband/multilang/component"
)

// Tuple is one input of a bolt. It may be kept for any length of time.
type Tuple struct {
	id     uint64
	source *source
	// Its values are the source's, from first on.
	first, count int
}

// source is what the tuples of one batch have in common.
type source struct {
	component, stream string
	task              int
	fields            []string
	// Tuples of one value are read in place, from singles. Others are split into values.
	singles *component.Tuples
	values  [][]byte
}

// add splits a tuple into its values. The source must not be in use yet.
func (s *source) add(id uint64, text component.Tuple) Tuple {
	first := len(s.values)
	s.values = text.Values(s.values)
	return Tuple{id: id, source: s, first: first, count: len(s.values) - first}
}

// Component returns the id of the component that emitted the tuple.
func (t Tuple) Component() string { return t.source.component }

// Stream returns the stream that the tuple came on.
func (t Tuple) Stream() string { return t.source.stream }

// Task returns the task that emitted the tuple.
func (t Tuple) Task() int { return t.source.task }

// Fields returns the names of the tuple's values. The slice must not be modified.
func (t Tuple) Fields() []string { return t.source.fields }

// Len returns the number of values.
func (t Tuple) Len() int { return t.count }

// At returns value i. It panics if there is none.
func (t Tuple) At(i int) Value {
	if i < 0 || i >= t.count {
		panic(fmt.Errorf("no value %d: the tuple has %d", i, t.count))
	}
	if t.source.singles == nil {
		return t.source.values[t.first+i]
	}
	text := t.source.singles.At(t.first)
	if text = text[1 : len(text)-1]; text[0] <= ' ' || text[len(text)-1] <= ' ' {
		return bytes.TrimSpace(text)
	}
	return Value(text)
}

// Get returns the value of a field. It panics if there is no such field.
func (t Tuple) Get(field string) Value {
	i := slices.Index(t.source.fields, field)
	if i < 0 {
		panic(fmt.Errorf("no field %q: tuples from %s have %q", field, t.source.component, t.source.fields))
	}
	return t.At(i)
}

// Values returns each [Value], in a form that can be passed to Emit.
func (t Tuple) Values() []any {
	values := make([]any, t.count)
	for i := range values {
		values[i] = t.At(i)
	}
	return values
}

// Scan decodes the values into pointers, one for each, as [Value.Decode] does.
func (t Tuple) Scan(into ...any) error {
	if len(into) != t.count {
		return fmt.Errorf("cannot scan %d values into %d variables", t.count, len(into))
	}
	for i, target := range into {
		if err := t.At(i).Decode(target); err != nil {
			return fmt.Errorf("value %d: %w", i, err)
		}
	}
	return nil
}

// Value is the JSON text of one value, exactly as it was written. Emitting it passes that text on.
//
// Text, Int, BigInt, Float and Bool panic if the value is of another kind, which fails the tuple in
// hand with a message that shows the value. Decode returns an error instead.
type Value []byte

// Text returns a string value.
func (v Value) Text() string {
	text, ok := component.Unquote(v)
	v.mustBe(ok, "a string")
	return string(text)
}

// Int returns an integer value that fits 64 bits.
func (v Value) Int() int64 {
	number, err := strconv.ParseInt(string(v), 10, 64)
	v.mustBe(err == nil, "a 64-bit integer")
	return number
}

// BigInt returns an integer value of any size.
func (v Value) BigInt() *big.Int {
	number, ok := new(big.Int).SetString(string(v), 10)
	v.mustBe(ok, "an integer")
	return number
}

// Float returns the float64 nearest to a number.
func (v Value) Float() float64 {
	number, err := strconv.ParseFloat(string(v), 64)
	v.mustBe(err == nil, "a 64-bit floating-point number")
	return number
}

// Bool returns a boolean value.
func (v Value) Bool() bool {
	v.mustBe(string(v) == "true" || string(v) == "false", "a boolean")
	return string(v) == "true"
}

// IsNull reports whether the value is null.
func (v Value) IsNull() bool { return string(v) == "null" }

// Decode is like [json.Unmarshal], except that a number decoded into an interface becomes a
// [json.Number], and so is never rounded.
func (v Value) Decode(into any) error {
	decoder := json.NewDecoder(bytes.NewReader(v))
	decoder.UseNumber()
	return decoder.Decode(into)
}

// String returns the JSON text. For the content of a string, see Text.
func (v Value) String() string { return string(v) }

// MarshalJSON lets a Value be part of a larger one.
func (v Value) MarshalJSON() ([]byte, error) { return v, nil }

// UnmarshalJSON lets a part of a larger value be decoded later, or passed on untouched.
func (v *Value) UnmarshalJSON(text []byte) error {
	*v = bytes.Clone(text)
	return nil
}

func (v Value) mustBe(ok bool, kind string) {
	if !ok {
		panic(fmt.Errorf("the value %.100s is not %s", v.String(), kind))
	}
}
