package component

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"unicode/utf8"
)

// MaxDepth limits the nesting of a tuple, below what Python's own decoder can take.
const MaxDepth = 500

var (
	errNotUTF8  = errors.New("text is not valid UTF-8")
	errNotArray = errors.New("a tuple must be a list of values")
	errTooDeep  = fmt.Errorf("values are nested more than %d deep", MaxDepth)
)

// scanner validates JSON and finds the ends of values in one pass. It exists because a general
// decoder gives up on a whole message at a NaN, while we must blame the one tuple that holds it.
// Its methods take an offset and return the offset past what they read, or -1 if it is not JSON.
type scanner struct {
	data []byte
	// flaw is set by what is readable but not allowed.
	flaw      error
	multiline bool
}

// plain marks the bytes that stand for themselves in a JSON string.
var plain = func() (table [256]bool) {
	for c := ' '; c < utf8.RuneSelf; c++ {
		table[c] = c != '"' && c != '\\'
	}
	return table
}()

// The lowest and the highest bit of each byte in a word.
const ones, highs = 0x0101010101010101, 0x8080808080808080

// skipPlain returns the offset of the first byte from at that is not plain. It tests eight at a time.
func skipPlain(data []byte, at int) int {
	for ; at+8 <= len(data); at += 8 {
		// A byte's high bit is set by being set already, or by the borrow from a subtraction. A borrow may
		// spill into later bytes, but never into earlier ones.
		word := binary.LittleEndian.Uint64(data[at:])
		if special := (word | (word - ones*' ') | ((word ^ ones*'"') - ones) | ((word ^ ones*'\\') - ones)) & highs; special != 0 {
			return at + bits.TrailingZeros64(special)/8
		}
	}
	for at < len(data) && plain[data[at]] {
		at++
	}
	return at
}

// skipUnescaped is like skipPlain, but also passes over the bytes beyond ASCII.
func skipUnescaped(data []byte, at int) int {
	for ; at+8 <= len(data); at += 8 {
		word := binary.LittleEndian.Uint64(data[at:])
		if special := ((word - ones*' ') | ((word ^ ones*'"') - ones) | ((word ^ ones*'\\') - ones)) &^ word & highs; special != 0 {
			return at + bits.TrailingZeros64(special)/8
		}
	}
	for at < len(data) && (plain[data[at]] || data[at] >= utf8.RuneSelf) {
		at++
	}
	return at
}

func (s *scanner) space(at int) int {
	for at < len(s.data) && s.data[at] <= ' ' {
		switch s.data[at] {
		case '\n', '\r':
			s.multiline = true
		case ' ', '\t':
		default:
			return at
		}
		at++
	}
	return at
}

func (s *scanner) is(at int, c byte) bool { return uint(at) < uint(len(s.data)) && s.data[at] == c }

// tuple reads one value that ought to be an array, and counts its elements.
func (s *scanner) tuple(at int) (end, width int) {
	if s.is(at, '[') {
		return s.array(at, 0)
	}
	s.flaw = errNotArray
	return s.value(at, 0), 0
}

func (s *scanner) value(at, depth int) int {
	if at >= len(s.data) {
		return -1
	}
	switch s.data[at] {
	case '"':
		return s.text(at)
	case '[', '{':
		if depth >= MaxDepth {
			s.flaw = errTooDeep
			return s.skipNested(at)
		}
		if s.data[at] == '{' {
			return s.object(at, func(_ []byte, at int) int { return s.value(at, depth+1) })
		}
		end, _ := s.array(at, depth+1)
		return end
	}
	if end := s.number(at); end >= 0 {
		return end
	}
	for i, word := range [...]string{"true", "false", "null", "NaN", "Infinity", "-Infinity"} {
		if bytes.HasPrefix(s.data[at:], []byte(word)) {
			if i > 2 {
				s.flaw = fmt.Errorf("JSON cannot carry %s", word)
			}
			return at + len(word)
		}
	}
	return -1
}

// skipNested passes over a value by its brackets alone, without recursion.
func (s *scanner) skipNested(at int) int {
	for depth := 0; at >= 0 && at < len(s.data); {
		switch s.data[at] {
		case '"':
			at = s.text(at)
			continue
		case '[', '{':
			depth++
		case ']', '}':
			if depth--; depth == 0 {
				return at + 1
			}
		}
		at++
	}
	return -1
}

func (s *scanner) array(at, depth int) (end, count int) {
	if at = s.space(at + 1); s.is(at, ']') {
		return at + 1, 0
	}
	for {
		if at = s.value(at, depth); at < 0 {
			return -1, 0
		}
		count++
		if at = s.space(at); s.is(at, ']') {
			return at + 1, count
		}
		if !s.is(at, ',') {
			return -1, 0
		}
		at = s.space(at + 1)
	}
}

// object calls member with each quoted key and the offset of its value, which member reads.
func (s *scanner) object(at int, member func(key []byte, at int) int) int {
	if at = s.space(at + 1); s.is(at, '}') {
		return at + 1
	}
	for s.is(at, '"') {
		end := s.text(at)
		if end < 0 {
			return -1
		}
		key := s.data[at:end]
		if at = s.space(end); !s.is(at, ':') {
			return -1
		}
		if at = member(key, s.space(at+1)); at < 0 {
			return -1
		}
		if at = s.space(at); s.is(at, '}') {
			return at + 1
		}
		if !s.is(at, ',') {
			return -1
		}
		at = s.space(at + 1)
	}
	return -1
}

func (s *scanner) text(at int) int {
	data := s.data
	for at++; at < len(data); {
		switch c := data[at]; {
		case plain[c]:
			at = skipPlain(data, at)
		case c == '"':
			return at + 1
		case c == '\\':
			if at = s.escape(at + 1); at < 0 {
				return -1
			}
		case c < ' ':
			return -1
		default:
			end := skipUnescaped(data, at)
			if !utf8.Valid(data[at:end]) {
				s.flaw = errNotUTF8
			}
			at = end
		}
	}
	return -1
}

func (s *scanner) escape(at int) int {
	if at >= len(s.data) {
		return -1
	}
	switch s.data[at] {
	case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
		return at + 1
	case 'u':
		if at+4 >= len(s.data) {
			return -1
		}
		for _, c := range s.data[at+1 : at+5] {
			if c-'0' > 9 && (c|0x20)-'a' > 5 {
				return -1
			}
		}
		return at + 5
	}
	return -1
}

func (s *scanner) number(at int) int {
	if s.is(at, '-') {
		at++
	}
	if s.is(at, '0') {
		at++
	} else {
		at = s.digits(at)
	}
	if s.is(at, '.') {
		at = s.digits(at + 1)
	}
	if s.is(at, 'e') || s.is(at, 'E') {
		if at++; s.is(at, '+') || s.is(at, '-') {
			at++
		}
		at = s.digits(at)
	}
	return at
}

func (s *scanner) digits(start int) int {
	at := start
	for at < len(s.data) && s.data[at]-'0' <= 9 {
		at++
	}
	if at == start {
		return -1
	}
	return at
}
