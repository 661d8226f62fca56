package sdk

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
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
	case float32, float64:
		text, err := json.Marshal(value)
		if !bytes.ContainsAny(text, ".e") {
			text = append(text, ".0"...) // or other languages would receive an integer
		}
		return append(into, text...), err
	}
	text, err := json.Marshal(value)
	if err == nil && bytes.Contains(text, []byte(`\ufffd`)) && holdsInvalidText(reflect.ValueOf(value)) {
		err = errors.New("text is not valid UTF-8")
	}
	return append(into, text...), err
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
