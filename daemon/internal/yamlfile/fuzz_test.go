package yamlfile

import (
	"testing"

	"rainband/tests/fuzzkit"
)

func FuzzWhatIsReadCanBeWrittenAndReadAgain(f *testing.F) {
	seeds := []string{
		"a: &x {b: [1, 2.50, 0x1f, 'no', ~]}\nc:\n  <<: *x\n  d: |\n    two\n    lines\n",
		"\ufeff- \"\\ud83d\\udc33\" # note\r\n- !!str 010\r\n- >-\r\n  folded\r\n- 1_000e3\r\n", `{"a": [true, null, "x: y", -.5]}`,
	}
	fuzzkit.Run(f, 2000, seeds, func(t *testing.T, text []byte) {
		_, _ = readAsJSON(string(text), Storm)
		want, err := readAsJSON(string(text), Strict)
		root := new(Report).Parse("f", text, Strict)
		if err != nil || root == nil {
			return
		}
		written, err := Marshal(root)
		if got, again := readAsJSON(string(written), Strict); err != nil || again != nil || got != want {
			t.Fatalf("%s was written as %q, %v; that reads as %s, %v", want, written, err, got, again)
		}
	})
}
