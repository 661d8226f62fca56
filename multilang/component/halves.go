package component

import (
	"bytes"
	"fmt"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// JSON may hold half of a surrogate pair, as when JavaScript takes the first "letter" of an emoji. Decoding
// turns every half into U+FFFD, which would give different keys one state. So for the time of the
// decoding, each half and each real U+FFFD is spelt as U+FFFD and its four hex digits.
const replacement = "\uFFFD"

func hideHalves(value []byte) (hidden []byte) {
	for len(value) > 0 {
		unit, size := nextUnit(value)
		if utf16.IsSurrogate(unit) || unit == utf8.RuneError {
			hidden = fmt.Appendf(hidden, "%s%04x", replacement, unit)
		} else {
			hidden = append(hidden, value[:size]...)
		}
		value = value[size:]
	}
	return hidden
}

// nextUnit reads one character, escape or escaped pair from valid JSON.
func nextUnit(text []byte) (unit rune, size int) {
	const escapeSize = len(`\u0000`)
	escaped := func(at int) rune {
		if !bytes.HasPrefix(text[at:], []byte(`\u`)) {
			return 0
		}
		number, _ := strconv.ParseUint(string(text[at+2:at+escapeSize]), 16, 16) // it is valid
		return rune(number)
	}
	switch {
	case text[0] != '\\':
		return utf8.DecodeRune(text)
	case text[1] != 'u':
		return 0, 2
	}
	if pair := utf16.DecodeRune(escaped(0), escaped(escapeSize)); pair != utf8.RuneError {
		return pair, 2 * escapeSize
	}
	return escaped(0), escapeSize
}

// appendRevealed undoes hideHalves in canonical text. A half becomes an escape in lower case.
func appendRevealed(into, canonical []byte) []byte {
	for {
		before, after, found := bytes.Cut(canonical, []byte(replacement))
		if into = append(into, before...); !found {
			return into
		}
		if digits := after[:4]; string(digits) == "fffd" {
			into = append(into, replacement...)
		} else {
			into = append(append(into, `\u`...), digits...)
		}
		canonical = after[4:]
	}
}
