package terminal

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestJSONKeepsItsMeaning(t *testing.T) {
	const value = "雨\x1b\x7f\\\u009b\u202e"
	encoded, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	safe, decoded := JSON(string(encoded)), ""
	if err := json.Unmarshal([]byte(safe), &decoded); err != nil || decoded != value || strings.ContainsAny(safe, "\x7f\u009b\u202e") {
		t.Errorf("%q decodes to %q: %v", safe, decoded, err)
	}
}

func TestOnlyHarmlessTextIsKept(t *testing.T) {
	const text = "雨\x1b[2J\r\u009b\u202e\xff\ta\nb\\"
	if got, want := Line(text), `雨\x1b[2J\r\u009b\u202e\xff\ta\nb\`; got != want {
		t.Errorf("Line gave %q, want %q", got, want)
	}
	if got, want := Block(text), `雨\x1b[2J\r\u009b\u202e\xff`+"\ta\nb\\"; got != want {
		t.Errorf("Block gave %q, want %q", got, want)
	}
}
