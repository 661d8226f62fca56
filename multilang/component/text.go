package component

import (
	"bytes"
	"encoding/json"
	"strings"
	"unicode/utf8"
)

// AppendString appends text to into as a JSON string. It refuses text that is not UTF-8, where a
// general encoder would alter it.
func AppendString(into, text []byte) ([]byte, error) {
	plainUntil := skipPlain(text, 0)
	if plainUntil == len(text) {
		return append(append(append(into, '"'), text...), '"'), nil
	}
	if !utf8.Valid(text[plainUntil:]) {
		return into, errNotUTF8
	}
	const hex = "0123456789abcdef"
	into = append(into, '"')
	start := 0
	for at := skipUnescaped(text, plainUntil); at < len(text); at = skipUnescaped(text, start) {
		c := text[at]
		into = append(into, text[start:at]...)
		if start = at + 1; c >= ' ' {
			into = append(into, '\\', c)
		} else {
			into = append(into, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		}
	}
	return append(append(into, text[start:]...), '"'), nil
}

// Unquote returns the text of a value from [Tuple.Values] if it is a string. It may share the value's memory.
func Unquote(value []byte) (text []byte, isString bool) {
	if value[0] != '"' {
		return nil, false
	}
	if bytes.IndexByte(value, '\\') < 0 {
		return value[1 : len(value)-1], true
	}
	if text, ok := unescapeSimple(value[1 : len(value)-1]); ok {
		return text, true
	}
	var decoded string
	err := json.Unmarshal(value, &decoded)
	return []byte(decoded), err == nil
}

// unescapeSimple undoes the escapes of two characters, and gives up at any other.
func unescapeSimple(escaped []byte) (text []byte, ok bool) {
	const letters, meanings = `"\/bfnrt`, "\"\\/\b\f\n\r\t"
	text = make([]byte, 0, len(escaped))
	for {
		at := bytes.IndexByte(escaped, '\\')
		if at < 0 {
			return append(text, escaped...), true
		}
		if at+1 == len(escaped) {
			return nil, false
		}
		which := strings.IndexByte(letters, escaped[at+1])
		if which < 0 {
			return nil, false
		}
		text, escaped = append(append(text, escaped[:at]...), meanings[which]), escaped[at+2:]
	}
}
