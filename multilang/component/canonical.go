package component

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// IsPlainString reports whether a JSON value is a string without escapes, which is its own canonical text.
func IsPlainString(value []byte) bool {
	return value[0] == '"' && value[len(value)-1] == '"' && bytes.IndexByte(value, '\\') < 0
}

// Canonical is AppendCanonical, but may return value itself.
func Canonical(value []byte) []byte {
	if IsPlainString(value) {
		return value
	}
	return AppendCanonical(nil, value)
}

// AppendCanonical appends the one spelling that all equal JSON values share. value must be valid JSON.
func AppendCanonical(into, value []byte) []byte {
	switch first := value[0]; {
	case IsPlainString(value):
		return append(into, value...)
	case first == '-' || first-'0' <= 9:
		return appendNumber(into, string(value))
	}
	canonical := appendDecoded(into, decode(value))
	if bytes.Contains(canonical[len(into):], []byte(replacement)) {
		return appendRevealed(into, appendDecoded(nil, decode(hideHalves(value))))
	}
	return canonical
}

func decode(value []byte) (decoded any) {
	decoder := json.NewDecoder(bytes.NewReader(value))
	decoder.UseNumber()
	_ = decoder.Decode(&decoded) // it is valid
	return decoded
}

func appendDecoded(into []byte, value any) []byte {
	switch value := value.(type) {
	case string:
		into, _ = AppendString(into, []byte(value)) // decoded text is valid UTF-8
		return into
	case json.Number:
		return appendNumber(into, string(value))
	case bool:
		return strconv.AppendBool(into, value)
	case []any:
		into = append(into, '[')
		for _, item := range value {
			into = append(appendDecoded(into, item), ',')
		}
		return append(bytes.TrimSuffix(into, []byte(",")), ']')
	case map[string]any:
		into = append(into, '{')
		for _, name := range slices.Sorted(maps.Keys(value)) {
			into = append(appendDecoded(append(appendDecoded(into, name), ':'), value[name]), ',')
		}
		return append(bytes.TrimSuffix(into, []byte(",")), '}')
	}
	return append(into, "null"...)
}

// longestInteger bounds the zeros that an exponent may be spelt out into.
const longestInteger = 400

// appendNumber writes an integer in full, and any other number as digits and an exponent.
// No digit is ever rounded.
func appendNumber(into []byte, number string) []byte {
	if len(number) <= longestInteger && !strings.ContainsAny(number, ".eE") && number != "-0" {
		return append(into, number...)
	}
	unsigned, negative := strings.CutPrefix(strings.ToLower(number), "-")
	mantissa, power, _ := strings.Cut(unsigned, "e")
	exponent, err := strconv.ParseInt(cmp.Or(power, "0"), 10, 60)
	whole, fraction, _ := strings.Cut(mantissa, ".")
	padded := strings.TrimLeft(whole+fraction, "0")
	digits := strings.TrimRight(padded, "0")
	if digits == "" {
		return append(into, '0')
	}
	if err != nil { // no program computes with such an exponent, so its spelling is left alone
		return append(into, number...)
	}
	exponent += int64(len(padded) - len(digits) - len(fraction))
	if negative {
		into = append(into, '-')
	}
	into = append(into, digits...)
	if exponent >= 0 && exponent+int64(len(digits)) <= longestInteger {
		return append(into, strings.Repeat("0", int(exponent))...)
	}
	return strconv.AppendInt(append(into, 'e'), exponent, 10)
}
