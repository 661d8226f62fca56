package sdk

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"strconv"
	"unicode/utf8"

	"rainband/multilang/component"
)

func appendTuple(into []byte, values []any) ([]byte, error) {
	into = append(into, '[')
	for i, value := range values {
		if i > 0 {
			into = append(into, ',')
		}
		var err error
		if into, err = appendValue(into, value); err != nil {
			return into, fmt.Errorf("cannot emit value %d: %w", i, err)
		}
	}
	return append(into, ']'), nil
}

func appendValue(into []byte, value any) ([]byte, error) {
	switch value := value.(type) {
	case string:
		return component.AppendString(into, []byte(value))
	case int:
		return strconv.AppendInt(into, int64(value), 10), nil
	case int64:
		return strconv.AppendInt(into, value, 10), nil
	case Value:
		if json.Valid(value) {
			return append(into, value...), nil
		}
	case big.Int: // only the pointer has a MarshalJSON method
		return value.Append(into, 10), nil
	case float64:
		if size := math.Abs(value); size >= 1e-6 && size < 1e21 { // where json.Marshal writes no exponent
			return markFloat(strconv.AppendFloat(into, value, 'f', -1, 64), len(into)), nil
		}
		text, err := json.Marshal(value)
		return markFloat(append(into, text...), len(into)), err
	case float32:
		text, err := json.Marshal(value)
		return markFloat(append(into, text...), len(into)), err
	}
	text, err := json.Marshal(value)
	if err == nil && bytes.Contains(text, []byte(`\ufffd`)) && holdsInvalidText(reflect.ValueOf(value)) {
		err = errors.New("text is not valid UTF-8")
	}
	return append(into, text...), err
}

// markFloat gives the number that starts at an offset a fraction, or other languages would receive an integer.
func markFloat(text []byte, start int) []byte {
	if bytes.IndexByte(text[start:], '.') < 0 && bytes.IndexByte(text[start:], 'e') < 0 {
		return append(text, ".0"...)
	}
	return text
}

// holdsInvalidText finds the strings that json.Marshal would alter without a word.
func holdsInvalidText(value reflect.Value) bool {
	switch value.Kind() {
	case reflect.String:
		return !utf8.ValidString(value.String())
	case reflect.Pointer, reflect.Interface:
		return holdsInvalidText(value.Elem())
	case reflect.Slice, reflect.Array, reflect.Map:
		for key, element := range value.Seq2() {
			if holdsInvalidText(key) || holdsInvalidText(element) {
				return true
			}
		}
	case reflect.Struct:
		for field, element := range value.Fields() {
			if field.IsExported() && field.Tag.Get("json") != "-" && holdsInvalidText(element) {
				return true
			}
		}
	default:
	}
	return false
}
