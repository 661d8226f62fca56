package protocol

import (
	"unicode/utf16"
	"unicode/utf8"
)

// AppendASCII appends JSON text with everything beyond ASCII written as \u escapes, which classic
// libraries read correctly whatever their locale and however the reads are split.
func AppendASCII(into, text []byte) []byte {
	start := 0
	for at := 0; at < len(text); {
		if text[at] < utf8.RuneSelf {
			at++
			continue
		}
		into = append(into, text[start:at]...)
		char, size := utf8.DecodeRune(text[at:])
		if high, low := utf16.EncodeRune(char); high != utf8.RuneError {
			into, char = appendEscape(into, high), low
		}
		into = appendEscape(into, char)
		at += size
		start = at
	}
	return append(into, text[start:]...)
}

func appendEscape(into []byte, unit rune) []byte {
	const hex = "0123456789abcdef"
	return append(into, '\\', 'u', hex[unit>>12], hex[unit>>8&15], hex[unit>>4&15], hex[unit&15])
}
