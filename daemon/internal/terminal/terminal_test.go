package terminal

import "testing"

func TestOnlyHarmlessTextIsKept(t *testing.T) {
	const text = "雨\x1b[2J\r\u009b\u202e\xff\ta\nb\\"
	if got, want := Line(text), `雨\x1b[2J\r\u009b\u202e\xff\ta\nb\`; got != want {
		t.Errorf("Line gave %q, want %q", got, want)
	}
	if got, want := Block(text), `雨\x1b[2J\r\u009b\u202e\xff`+"\ta\nb\\"; got != want {
		t.Errorf("Block gave %q, want %q", got, want)
	}
}
