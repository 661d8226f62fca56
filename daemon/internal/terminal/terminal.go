// Package terminal keeps users' text from driving the terminal that shows it.
package terminal

import (
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Line spells out control characters, marks that reorder text, and bytes that are not UTF-8.
func Line(text string) string { return escape(text, "") }

// Block is Line, but keeps newlines and tabs.
func Block(text string) string { return escape(text, "\n\t") }

func escape(text, kept string) string {
	var safe strings.Builder
	safe.Grow(len(text))
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&safe, `\x%02x`, text[0])
		case (unicode.IsControl(r) || r >= utf8.RuneSelf && unicode.Is(unicode.Bidi_Control, r)) && !strings.ContainsRune(kept, r):
			safe.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			safe.WriteString(text[:size])
		}
		text = text[size:]
	}
	return safe.String()
}

// JSON escapes what an encoder leaves raw in strings. The result means the same as the text.
func JSON(text string) string { return Block(strings.ReplaceAll(text, "\x7f", `\u007f`)) }

// WriteJSON writes a value as [JSON] spells it, on one line if indent is empty.
func WriteJSON(to io.Writer, value any, indent string) error {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", indent)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := io.WriteString(to, JSON(text.String()))
	return err
}
