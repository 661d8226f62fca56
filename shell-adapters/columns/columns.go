// Package columns gives types to the text that shell commands produce.
package columns

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"rainband/multilang/component"
)

// Converter appends the JSON value that a column's text stands for.
type Converter func(into, text []byte) ([]byte, error)

var converters = map[string]Converter{
	"string": component.AppendString,
	"int":    appendInt,
	"float":  appendFloat,
	"bool":   appendBool,
	"json":   appendJSON,
}

// ConverterFor returns the converter of the type that a field was given.
func ConverterFor(field, typeName string) (Converter, error) {
	if convert := converters[typeName]; convert != nil {
		return convert, nil
	}
	names := strings.Join(slices.Sorted(maps.Keys(converters)), ", ")
	return nil, fmt.Errorf("the type %q of %s is not one of %s", typeName, field, names)
}

func notA(kind string, text []byte) error { return fmt.Errorf("%.80q is not %s", text, kind) }

// appendInt takes any number of digits, and the padding that `wc` and `date` add.
func appendInt(into, text []byte) ([]byte, error) {
	digits, negative := bytes.CutPrefix(bytes.TrimSpace(text), []byte("-"))
	if !negative {
		digits = bytes.TrimPrefix(digits, []byte("+"))
	}
	if whole, fraction, found := bytes.Cut(digits, []byte(".")); found && (string(fraction) == "0" || string(fraction) == "00") {
		digits = whole // as spreadsheets write it; 1.000 could be a thousand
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
	if err != nil || math.IsNaN(number) || math.IsInf(number, 0) || bytes.IndexByte(spelling, '_') >= 0 { // Go reads 2024_01 as a number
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
