package component

import (
	"bytes"
	"encoding/json"
	"unicode/utf8"
)

// AppendString appends text to into as a JSON string. It refuses text that is not UTF-8, where a
// general encoder would alter it.
func AppendString(into, text []byte) ([]byte, error) {
	if !utf8.Valid(text) {
		return into, errNotUTF8
	}
	const hex = "0123456789abcdef"
	into = append(into, '"')
	start := 0
	for at := 0; at < len(text); at++ {
		if text[at] >= utf8.RuneSelf {
			continue
		}
		if at = skipPlain(text, at); at == len(text) || text[at] >= utf8.RuneSelf {
			continue
		}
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
	var decoded string
	err := json.Unmarshal(value, &decoded)
	return []byte(decoded), err == nil
}
