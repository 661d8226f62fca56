package pipe

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"rainband/multilang/component"
)

// converter appends the JSON value that a column's text stands for.
type converter func(into, text []byte) ([]byte, error)

var converters = map[string]converter{
	"string": component.AppendString,
	"int":    appendInt,
	"float":  appendFloat,
	"bool":   appendBool,
	"json":   appendJSON,
}

// TypeNames lists the types that a column can be given.
func TypeNames() []string { return slices.Sorted(maps.Keys(converters)) }

func notA(kind string, text []byte) error { return fmt.Errorf("%.80q is not %s", text, kind) }

// appendInt takes any number of digits, and the padding that `wc` and `date` add.
func appendInt(into, text []byte) ([]byte, error) {
	digits, negative := bytes.CutPrefix(bytes.TrimSpace(text), []byte("-"))
	if !negative {
		digits = bytes.TrimPrefix(digits, []byte("+"))
	}
	if len(digits) == 0 || slices.ContainsFunc(digits, func(c byte) bool { return c < '0' || c > '9' }) {
		return nil, notA("an int", text)
	}
	if digits = bytes.TrimLeft(digits, "0"); len(digits) == 0 {
		return append(into, '0'), nil
	}
	if negative {
		into = append(into, '-')
	}
	return append(into, digits...), nil
}

func appendFloat(into, text []byte) ([]byte, error) {
	spelling := bytes.TrimSpace(text)
	number, err := strconv.ParseFloat(string(spelling), 64)
	if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
		return nil, notA("a finite float", text)
	}
	if !json.Valid(spelling) {
		spelling = strconv.AppendFloat(nil, number, 'g', -1, 64)
	}
	if into = append(into, spelling...); !bytes.ContainsAny(spelling, ".eE") {
		into = append(into, ".0"...)
	}
	return into, nil
}

func appendBool(into, text []byte) ([]byte, error) {
	flag, err := strconv.ParseBool(string(bytes.TrimSpace(text)))
	if err != nil {
		return nil, notA("true, false, 1 or 0", text)
	}
	return strconv.AppendBool(into, flag), nil
}

func appendJSON(into, text []byte) ([]byte, error) {
	if !json.Valid(text) {
		return nil, notA("JSON", text)
	}
	return append(into, text...), nil
}
