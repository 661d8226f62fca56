package columns

import (
	"bytes"
	"encoding/json"
	"math/big"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"rainband/multilang/component"
	"rainband/tests/fuzzkit"
)

// decodeLine returns a line's values, or nil if it is refused or blank.
func decodeLine(t *testing.T, format string, fields []string, types map[string]string, line []byte) (values []any) {
	t.Helper()
	var tuples component.Tuples
	if err := NewDecoder(format, fields, types).Decode(&tuples, line); tuples.Len() == 0 {
		return nil
	} else if err != nil {
		t.Fatalf("it gave both a tuple and %v", err)
	}
	if values, _ = decodeExactly(tuples.At(0)).([]any); len(values) != len(fields) || !utf8.Valid(tuples.At(0)) {
		t.Fatalf("as %s %v it gave the tuple %q", format, types, tuples.At(0))
	}
	return values
}

func decodeExactly(text []byte) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if !json.Valid(text) || decoder.Decode(&value) != nil {
		return nil
	}
	return value
}

func FuzzColumnsKeepTheirMeaning(f *testing.F) {
	seeds := []string{"a\tb", " -007 ", "+5.0", ".5e3", "1e-400", "true", `{"a":1,"b":"x","\u0061":[2]}`, `[1,{"c":null}]`, `"é\n"`}
	fuzzkit.Run(f, 3000, seeds, func(t *testing.T, line []byte) {
		one, two := []string{"a"}, []string{"a", "b"}
		var want []any
		if left, right, _ := strings.Cut(string(line), "\t"); bytes.Count(line, []byte("\t")) == 1 && utf8.Valid(line) {
			want = []any{left, right}
		}
		if got := decodeLine(t, TSV, two, nil, line); !reflect.DeepEqual(got, want) {
			t.Fatalf("as TSV it gave %q, want %q", got, want)
		}
		if got := decodeLine(t, JSONL, two, nil, line); got != nil {
			whole := decodeExactly(bytes.TrimSpace(line))
			if object, isObject := whole.(map[string]any); isObject {
				whole = []any{object["a"], object["b"]}
			}
			if whole != nil && !reflect.DeepEqual(any(got), whole) { // a key that is no field may hold a NaN
				t.Fatalf("as JSON Lines it gave %v, want %v", got, whole)
			}
		}
		for typeName := range converters {
			decodeLine(t, JSONL, one, map[string]string{"a": typeName}, line)
			if got := decodeLine(t, Text, one, map[string]string{"a": typeName}, line); got != nil && !means(typeName, string(line), got[0]) {
				t.Fatalf("as %s it gave %v", typeName, got[0])
			}
		}
	})
}

func means(typeName, text string, value any) bool {
	number, _ := value.(json.Number)
	switch trimmed := strings.TrimSpace(text); typeName {
	case "int":
		want, ok := new(big.Rat).SetString(trimmed)
		return ok && want.RatString() == string(number)
	case "float":
		want, _ := strconv.ParseFloat(trimmed, 64)
		got, err := number.Float64()
		return err == nil && got == want && strings.ContainsAny(string(number), ".eE") && !strings.Contains(text, "_")
	case "bool":
		return value == strings.ContainsAny(trimmed[:1], "1tT")
	case "json":
		return reflect.DeepEqual(value, decodeExactly([]byte(text)))
	}
	return value == text
}
