package shell_test

import (
	"os"
	"strings"
	"testing"

	"rainband/tests/testkit"
)

func bashBolt(t *testing.T, spout, script, input string) *testkit.Project {
	t.Helper()
	return project(t, spout, []string{"run: bash bolt.sh", "outputs: [line]"},
		map[string]string{"bolt.sh": ". rainband.sh\n" + script + "\nrun_bolt\n", "in.txt": input})
}

const jsonSpout = "{pipe: cat in.txt, format: jsonl, outputs: [line]}"

func TestValuesStayData(t *testing.T) {
	t.Parallel()
	values := []string{
		"", " ", "-n", "--", "--stream", "*", "$(touch owned)", "`touch owned`", "'; touch owned; '", `"\`, `\n %s`, "a\nb\n\n", "\r\t",
		"x[$(touch owned)]", "[3]=x", "!!", "~", "{a,b}", "红楼梦 🌧", "\x01", "\x01\x01\x7f", "\x7f", "123", strings.Repeat("é'\n", 100_000),
		strings.Repeat("x } * $(touch owned) \x01\x7f\"\\", 1000),
	}
	for c := range rune(255) {
		values = append(values, "<"+string(c+1))
	}
	var input strings.Builder
	for _, value := range values {
		input.WriteString(quoted(t, value) + "\n")
	}
	for name, script := range map[string]string{
		"process":       `process() { echo "noise $1" | cut -c1-9 >/dev/null; echo noise; emit "$1"; }`,
		"process_batch": `process_batch() { for value; do emit_to default "$value"; done; }`,
		"no clock":      `set -eu; IFS=x; unset EPOCHREALTIME; process() { (emit "$@"); }`,
	} {
		for _, locale := range []string{"C", "C.UTF-8"} {
			t.Run(name+" in "+locale, func(t *testing.T) {
				t.Parallel()
				p := bashBolt(t, jsonSpout, script, input.String())
				p.Setenv("LC_ALL", locale)
				wantSame(t, linesOf(t, p.MustRun("run", ".").Stdout), values...)
				if _, err := os.Stat(p.Path("owned")); err == nil {
					t.Error("a value was run as a command")
				}
			})
		}
	}
}

func TestAFailureCostsOnlyItsOwnTuple(t *testing.T) {
	t.Parallel()
	want, text := numbers(300)
	for name, test := range map[string]struct{ options, fault, cause string }{
		"return":       {"", "return 3", "process returned status 3"},
		"fail_with":    {"", "fail_with no good", "no good"},
		"reject":       {"", "reject unfit", "unfit"},
		"expansion":    {"", ": $((1 / 0))", "error in an expansion"},
		"bad text":     {"", `emit $'\xff'`, "UTF-8"},
		"bad option":   {"", `emit_with --nope -- x`, "nope"},
		"-e":           {"set -euo pipefail", "helper", "bolt.sh, line 3: `false` exited with status 1"},
		"-e, return":   {"set -e", "return 3", "status 3"},
		"-e, subshell": {"set -e", "(false; emit never)", "`false`"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := bashBolt(t, fileSpout, test.options+`
helper() { false; emit never; }
good=0
process() {
  if [[ $1 == bad ]]; then emit dropped; `+test.fault+`; else good=$((good + 1)); emit "$1"; fi
}
finish() { emit "$good good"; }`, strings.Replace(text, "\n200\n", "\nbad\n200\nbad\n", 1))
			stdout, letters := runWithDeadLetters(t, p, 2)
			wantSame(t, linesOf(t, stdout), append(want[:300:300], "300 good")...)
			wantText(t, letters, test.cause)
		})
	}
}

func TestAScriptThatExitsIsRestarted(t *testing.T) {
	t.Parallel()
	p := bashBolt(t, fileSpout, `process() { if [[ $1 == b ]]; then echo farewell; exit 5; fi; emit "$1"; }`, "a\nb\nc\n")
	stdout, letters := runWithDeadLetters(t, p, 1)
	wantText(t, stdout, `"a"`, `"c"`)
	wantText(t, letters, "farewell")
}

func TestANulFailsAlone(t *testing.T) {
	t.Parallel()
	want, text := numbers(100)
	stdout, letters := runWithDeadLetters(t, bashBolt(t, fileSpout, `process() { emit "$1"; }`, strings.Replace(text, "\n50", "\na\x00b\n50", 1)), 1)
	wantSame(t, linesOf(t, stdout), want...)
	wantText(t, letters, "NUL")
}

func TestEverydayShellHabitsAreSafe(t *testing.T) {
	t.Parallel()
	p := bashBolt(t, fileSpout, `set -e
log starting
process() {
  cat
  true & wait
  set +e; false; local status=$?; set -e
  echo "$1" | tr ' ' '\n' | while read -r word; do emit "$word$status$(false; echo .)"; done
}`, "a b\nc\n")
	wantSame(t, linesOf(t, p.MustRun("run", ".").Stdout), "a1.", "b1.", "c1.")
}

func TestNoProgramIsStartedForATuple(t *testing.T) {
	t.Parallel()
	p := bashBolt(t, fileSpout, `initialize() { PATH=/nowhere; hash -r; trap 'children=$((children + 1))' CHLD; children=0; }
process() { emit_with --keep line --; counter seen; log_debug "$1"; }
finish() { emit "$children children"; }`, "a\nb\n")
	wantSame(t, linesOf(t, p.MustRun("run", ".").Stdout), "a", "b", "0 children")
}

func TestMistakesInAScriptAreNamed(t *testing.T) {
	t.Parallel()
	for script, want := range map[string]string{
		"":                                    "define the function process",
		"field_types n=int; process() { :; }": "field_types names n",
		"field_types line=number; process() { :; }":           `"number"`,
		"next_tuple() { :; }; run_spout":                      "spout",
		"initialize() { fail_with no db; }; process() { :; }": "no db",
	} {
		bashBolt(t, fileSpout, script, "a\n").Run("run", ".").WantStatus(1).WantStderr(want)
	}
}

func TestABashSpoutHearsOfItsRecords(t *testing.T) {
	t.Parallel()
	p := project(t, "{run: bash spout.sh, outputs: [n]}", []string{"run: bash bolt.sh", "outputs: [n, twice]"}, map[string]string{
		"spout.sh": `. rainband.sh
field_types n=int
n=0
next_tuple() { if ((n < 3)); then n=$((n + 1)); emit_id "id $n" "$n"; else spout_done; fi; }
ack() { echo "ack $1" >>heard; }
fail() { echo "fail $1" >>heard; emit_id "$1" 20; }
run_spout`,
		"bolt.sh": `. rainband.sh
field_types twice=float
process() { (($1 != 2)) && emit_with --keep n -- $(($1 * 2)); }
run_bolt`,
	})
	wantSame(t, testkit.Lines(p.MustRun("run", ".").Stdout), `{"n":1,"twice":2.0}`, `{"n":3,"twice":6.0}`, `{"n":20,"twice":40.0}`)
	wantSame(t, testkit.Lines(p.Read("heard")), "ack id 1", "fail id 2", "ack id 2", "ack id 3")
}
