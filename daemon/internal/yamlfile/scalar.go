package yamlfile

import (
	"encoding/json"
	"fmt"
	"math/big"
	"regexp"
	"strings"
)

var (
	leadingZero = regexp.MustCompile(`^[-+]?0[0-9_]+$`)
	integer     = regexp.MustCompile(`^[-+]?([0-9][0-9_]*|0x[0-9a-fA-F_]{1,64}|0o[0-7_]{1,64})$`)
	decimal     = regexp.MustCompile(`^([-+]?)0*([0-9]*)(?:\.([0-9]*))?([eE][-+]?[0-9]+)?$`)
	hasMantissa = regexp.MustCompile(`^[-+]?\.?[0-9]`)
	notFinite   = regexp.MustCompile(`(?i)^[-+]?\.(inf|nan)$`)
)

// ParseBool reads true and false, and the yes, no, on and off of YAML 1.1.
func ParseBool(text string) (value, ok bool) {
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		return true, true
	case "false", "no", "off":
		return false, true
	}
	return false, false
}

// Resolve returns the bool, number or string that unquoted text stands for. Where that is in doubt, it is the text.
func Resolve(text string) any {
	value, _ := (&Node{Kind: Scalar, Text: text, Plain: true}).resolve()
	return value
}

// resolve returns a scalar's value. If readers of YAML disagree on it, that is its text, and doubt says why.
func (n *Node) resolve() (value any, doubt string) {
	text := n.Text
	if !n.Plain {
		return text, ""
	}
	if flag, ok := ParseBool(text); ok {
		if n.dialect == Storm || strings.EqualFold(text, fmt.Sprint(flag)) {
			return flag, ""
		}
		return text, fmt.Sprintf("%s could be text or a boolean; write %q or %t", text, text, flag)
	}
	switch {
	case leadingZero.MatchString(text):
		return text, fmt.Sprintf("%s could be text, decimal or octal; write %q, or drop the leading zero", text, text)
	case notFinite.MatchString(text):
		return text, fmt.Sprintf("JSON cannot carry %s to a component; write %q or a number", text, text)
	case integer.MatchString(text):
		return spellInteger(text), ""
	case hasMantissa.MatchString(text) && decimal.MatchString(text):
		return spellDecimal(text), ""
	}
	return text, ""
}

func spellInteger(text string) any {
	digits := strings.TrimPrefix(strings.ReplaceAll(text, "_", ""), "+")
	if !strings.ContainsAny(digits, "xo") {
		return json.Number(digits)
	}
	if number, ok := new(big.Int).SetString(digits, 0); ok {
		return json.Number(number.String())
	}
	return text
}

// spellDecimal keeps every digit, and adds those that JSON requires around the point.
func spellDecimal(text string) json.Number {
	parts := decimal.FindStringSubmatch(text)
	sign, whole, fraction, exponent := strings.TrimPrefix(parts[1], "+"), parts[2], parts[3], parts[4]
	if whole == "" {
		whole = "0"
	}
	if fraction != "" {
		whole += "." + fraction
	} else if strings.Contains(text, ".") {
		whole += ".0"
	}
	return json.Number(sign + whole + exponent)
}
