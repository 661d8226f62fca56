package yamlfile

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func readAsJSON(text string, dialect Dialect) (string, error) {
	var report Report
	root := report.Parse("f", []byte(text), dialect)
	report.CheckComments(root)
	value := report.Value(root)
	if report.Failed() {
		return "", report.Err()
	}
	data, err := json.Marshal(value)
	return string(data), err
}

func TestValues(t *testing.T) {
	for text, want := range map[string]string{
		"[123456789012345678901234567890, 9007199254740993, -0]": `[123456789012345678901234567890,9007199254740993,-0]`,
		"[1.0, 1.10, .5, 2., +3, 1e3, -00.25]":                   `[1.0,1.10,0.5,2.0,3,1e3,-0.25]`,
		"[1_000, 0x1F, 0o17]":                                    `[1000,31,15]`,
		`["no", '010', !!str 5, 2024-01-02, 1.2.3, 12:30, .]`:    `["no","010","5","2024-01-02","1.2.3","12:30","."]`,
		"[true, False, ~, null, y]":                              `[true,false,null,null,"y"]`,
		"\ufeffa: 1\r\n\r\nB: 2\r\n":                             `{"B":2,"a":1}`,
		"---\na: 1\n...\n---\n":                                  `{"a":1}`,
		"a: &x {p: 1, q: 2}\nb: {q: 3, <<: *x}":                  `{"a":{"p":1,"q":2},"b":{"p":1,"q":3}}`,
		"a: b # a comment\nc: d  #another\ne: 5 #five\nf: g#h":   `{"a":"b","c":"d","e":5,"f":"g#h"}`,
		`{"a": "\ud83d\ude00 \\ud83d"}`:                          `{"a":"😀 \\ud83d"}`,
		"# nothing":                                              `null`,
	} {
		if got, err := readAsJSON(text, Strict); got != want || err != nil {
			t.Errorf("%q gave %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestStormDialectReadsWhatStormReads(t *testing.T) {
	got, err := readAsJSON("a: no\nb: On\nc: host #old", Storm)
	if want := `{"a":false,"b":true,"c":"host"}`; got != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func TestTraps(t *testing.T) {
	for text, want := range map[string]string{
		"a: 1\nb: no":                  `f:2: no could be text or a boolean; write "no" or false`,
		"a: 010":                       `f:1: 010 could be text, decimal or octal`,
		"a: .nan":                      `f:1: JSON cannot carry .nan`,
		"a: 1\nb: 2\na: 3":             `f:3: "a" is already set on line 1`,
		"a:\n  b: 1\n\tc: 2":           `f:3: this line is indented with a tab`,
		"a:\n\u00a0\u00a0b: 1\n":       `f:2: this line has a no-break`,
		"a:\u00a01\nb: 2":              `f:1: this line has a no-break`,
		"```yaml\na: 1\n```":           `f:1: this line is a Markdown fence`,
		"a: grep #tag":                 `f:1: YAML reads "#tag" as a comment, which leaves "grep"`,
		"a: cut -d # -f1":              `f:1: YAML reads "# -f1" as a comment`,
		"a:\n  colour: #fff\n  b: 1":   `f:2: YAML reads "#fff" as a comment, which leaves nothing`,
		"a:\n  colour: #fff\n":         `f:2: YAML reads "#fff" as a comment, which leaves nothing`,
		"x: 1\na: sed 's/: /=/'":       `f:2: a value that contains ": " needs quotes`,
		"x: 1\na: {path: ${input}}":    `f:2: inside [ ] or { }, a ${...} needs quotes`,
		`a: "\d+"`:                     `use single quotes`,
		"a: !important":                `f:1: YAML reads !important as a tag`,
		"a: 1\n---\nb: 2":              `f:2: a second YAML document`,
		"a: 1\nb: caf\xe9":             `f:2: this line is not UTF-8`,
		"a: &a [*a]":                   `an alias refers to itself`,
		"\"\\e[2J\": 1\n\"\\e[2J\": 2": `"\x1b[2J" is already set`,
		strings.Repeat("[", 100) + "1" + strings.Repeat("]", 100): `nested more than 64 deep`,
	} {
		if got, err := readAsJSON(text, Strict); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %s, %v; want the error %s", text, got, err, want)
		}
	}
}

func TestAliasesCannotExpandPastTheLimits(t *testing.T) {
	var manyValues strings.Builder
	manyValues.WriteString("a0: &a0 [x, x]\n")
	for i := 1; i < 30; i++ {
		fmt.Fprintf(&manyValues, "a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	manyBytes := "a: &a " + strings.Repeat("x", 500_000) + "\nb: [" + strings.Repeat("*a, ", 1000) + "]"
	for _, text := range []string{manyValues.String(), manyBytes} {
		if _, err := readAsJSON(text, Strict); err == nil || !strings.Contains(err.Error(), "with its aliases expanded") {
			t.Errorf("got %v", err)
		}
	}
}

func TestReadAllRefusesALargeFile(t *testing.T) {
	if _, err := ReadAll(strings.NewReader(strings.Repeat("#", MaxBytes)), "f"); err != nil {
		t.Error(err)
	}
	if _, err := ReadAll(strings.NewReader(strings.Repeat("#", MaxBytes+1)), "f"); err == nil {
		t.Error("a file past the limit was read")
	}
}

func TestMarshalReadsBackTheSame(t *testing.T) {
	const text = `{"no": ["no", "010", "1.0", 1.0, 1e999, "1e999", "", null, "null", true, "a #b", "x: y", "l1\nl2", "<<"], ` +
		`"<<": {"big": 123456789012345678901234567890, "e": [], "m": {}}, "l": [{"a": [1]}]}`
	written, err := Marshal(new(Report).Parse("f", []byte(text), Strict))
	if err != nil {
		t.Fatal(err)
	}
	want, _ := readAsJSON(text, Strict)
	if got, err := readAsJSON(string(written), Strict); got != want || err != nil {
		t.Errorf("%s\nread back as %s, %v; want %s", written, got, err, want)
	}
}

func TestHint(t *testing.T) {
	choices := []string{"parallelism", "start_timeout", "run"}
	for word, want := range map[string]string{
		"paralelism":    `did you mean "parallelism"?`,
		"Start-Timeout": `did you mean "start_timeout"?`,
		"zebra":         "choose from parallelism, start_timeout, run",
	} {
		if got := Hint(word, choices).String(); got != want {
			t.Errorf("%s: got %s, want %s", word, got, want)
		}
	}
}
