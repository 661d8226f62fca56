package pipe

import (
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"rainband/multilang/component"
)

// recorder is the worker of one bolt.
type recorder struct {
	component.BoltOutput
	t       *testing.T
	bolt    component.Bolt
	emitted []string
	anchors []component.TupleID
	failed  []component.TupleID
	cause   string
	done    chan error
}

func newTask(t *testing.T, fields ...string) *component.Task {
	t.Helper()
	return &component.Task{
		Count: 1, Dir: t.TempDir(), DataDir: filepath.Join(t.TempDir(), "not made yet"),
		Env: os.Environ(), Log: slog.New(slog.DiscardHandler), MaxMessageBytes: 1 << 20,
		Sources: map[string]map[string][]string{"in": {"default": fields}}, Outputs: map[string][]string{"default": fields},
	}
}

func open(t *testing.T, spec Spec, task *component.Task) *recorder {
	t.Helper()
	r := &recorder{t: t, bolt: NewBolt(spec), done: make(chan error, 1)}
	if _, err := r.bolt.Open(t.Context(), task, r); err != nil {
		t.Fatal(err)
	}
	return r
}

func (r *recorder) Emit(emission component.Emission, anchoring component.Anchoring) [][]int {
	for i := range emission.Tuples.Len() {
		r.emitted = append(r.emitted, string(emission.Tuples.At(i)))
	}
	r.anchors = anchoring.All
	return nil
}

func (r *recorder) Fail(cause error, ids ...component.TupleID) {
	r.failed, r.cause = append(r.failed, ids...), cause.Error()
}
func (r *recorder) Done(_ component.CallID, err error) { r.done <- err }
func (*recorder) Progress(component.CallID, int)       {}
func (*recorder) Flush()                               {}

func (r *recorder) process(tuples ...string) *recorder {
	r.t.Helper()
	batch := component.Batch{Component: "in", Stream: "default", First: 1}
	for _, tuple := range tuples {
		if err := batch.Tuples.Append([]byte(tuple)); err != nil {
			r.t.Fatal(err)
		}
	}
	if err := r.bolt.Process(1, batch); err != nil {
		r.t.Fatal(err)
	}
	<-r.done
	return r
}

func (r *recorder) want(emitted, cause string) {
	r.t.Helper()
	if got := strings.Join(r.emitted, ""); got != emitted {
		r.t.Errorf("emitted %s, want %s", got, emitted)
	}
	if !strings.Contains(r.cause, cause) || (cause == "" && r.cause != "") {
		r.t.Errorf("failed with %q, want %q", r.cause, cause)
	}
}

func TestForgivenStatuses(t *testing.T) {
	for command, want := range map[string]string{
		"grep z":                                          "",
		"grep z | tr a b":                                 "",
		"tr a b | LC_ALL=C env grep z":                    "",
		"(grep z | cat) | cat":                            "",
		"{ grep z; } | cat; echo end":                     `["end"]`,
		"yes | head -1":                                   `["y"]`,
		"false || cat # a comment":                        `["a"]["b"]`,
		"false | cat || echo no":                          "",
		"[ -e nothing ] && exit 1; cat":                   `["a"]["b"]`,
		"! false; time -p cat 2>&1 | grep a":              `["a"]`,
		"grep -q z; echo $?":                              `["1"]`,
		"grep -q z && echo found":                         "",
		"exec tr a c":                                     `["c"]["b"]`,
		"exec 3<&0; read -r -u 3 l; echo $l":              `["a"]`,
		"cat <<EOF | tr x y\nx\nEOF\necho z":              `["y"]["z"]`,
		"up() { tr a-z A-Z; }\nup |\n cat":                `["A"]["B"]`,
		"sleep 1000 & cat":                                `["a"]["b"]`,
		"tee >(sleep 0.1; wc -l) >/dev/null | tr -d ' '":  `["2"]`,
		`while read -r l; do echo "$l" | grep a; done`:    `["a"]`,
		"for x in 1; do cat; done; case a in a) ;; esac":  `["a"]["b"]`,
		"if read -r l; then echo \"$l\" \\\n again; fi\n": `["a again"]`,
	} {
		t.Run(command, func(t *testing.T) {
			open(t, Spec{Command: command, Scope: ScopeBatch}, newTask(t, "line")).process(`["a"]`, `["b"]`).want(want, "")
		})
	}
}

func TestAFailedRunFailsTheBatchTogetherAndEmitsNothing(t *testing.T) {
	for command, cause := range map[string]string{
		"cat; exit 3":                       "exit status 3",
		"cat - missing | tr a b":            "`cat - missing` exited with status 1; its last stderr:\ncat: missing",
		"grep -E '(' | cat":                 "status 2",
		"cat | false | grep z":              "`false`",
		"(cat | false | cat) | cat":         "`false`",
		"{ cat; exit 4; } | cat":            "status 4",
		"false; cat":                        "`false`",
		"cd missing && cat":                 "`cd missing`",
		"true && cat | false | cat":         "`false`",
		"cat | sh -c 'kill -9 $$' | cat":    "status 137",
		"cat; kill -9 $$":                   "killed",
		"! cat":                             "status 1",
		`cat; printf '\377\n'`:              `line 3 of the output, "\xff": text is not valid UTF-8`,
		"cat; head -c 2000000 /dev/zero":    "takes 2000000 bytes",
		"tee >(cat >/dev/null) | false|cat": "`false`",
	} {
		t.Run(command, func(t *testing.T) {
			r := open(t, Spec{Command: command, Scope: ScopeBatch}, newTask(t, "line")).process(`["a"]`, `["b"]`)
			if r.want("", cause); len(r.failed) != 2 {
				t.Errorf("failed %v", r.failed)
			}
		})
	}
}

func TestFormats(t *testing.T) {
	ints := map[string]string{"n": "int"}
	for name, test := range map[string]struct {
		spec               Spec
		input, want, cause string
	}{
		"tsv has no escapes": {Spec{Command: "cat", In: TSV, Out: TSV}, `["C:\\new \"é\"",1.0]`, `["C:\\new \"é\"","1.0"]`, ""},
		"types":              {Spec{Command: "cat; echo", In: TSV, Out: TSV, Types: ints}, `["7"," 07"]`, `["7",7]`, ""},
		"a bad int":          {Spec{Command: "cat", In: TSV, Out: TSV, Types: ints}, `["a","x"]`, "", `n: "x" is not an int`},
		"too few columns":    {Spec{Command: "cut -f1", In: TSV, Out: TSV}, `["a",1]`, "", "1 tab-separated columns, for the fields [s n]"},
		"a tab":              {Spec{Command: "cat", In: TSV, Out: TSV}, `["a\tb",1]`, "", "s holds a tab"},
		"jsonl is exact": {
			Spec{Command: "cat", In: JSONL, Out: JSONL}, `["a\n\u0000",[9007199254740993,1.0]]`, `["a\n\u0000",[9007199254740993,1.0]]`, "",
		},
		"keys in any order": {Spec{Command: `echo '{"x":0, "n":"2", "s":null}'`, In: TSV, Out: JSONL, Types: ints}, `[0,0]`, `[null,2]`, ""},
		"a list":            {Spec{Command: `echo; echo ' ["a", 2] '`, In: TSV, Out: JSONL}, `[0,0]`, `["a",2]`, ""},
		"a missing key":     {Spec{Command: `echo '{"s":1}'`, In: TSV, Out: JSONL}, `[0,0]`, "", `no key "n"`},
		"indented JSON":     {Spec{Command: `echo '{'`, In: TSV, Out: JSONL}, `[0,0]`, "", "jq needs -c"},
	} {
		t.Run(name, func(t *testing.T) {
			open(t, test.spec, newTask(t, "s", "n")).process(test.input).want(test.want, test.cause)
		})
	}
}

func TestAValueThatTextCannotCarryFailsAlone(t *testing.T) {
	r := open(t, Spec{Command: "cat"}, newTask(t, "line")).
		process(`["a\tb\r"]`, `["x\ny"]`, `["x\u0000"]`, `["\ud800"]`, `["\ufffd"]`, `[""]`)
	r.want(`["a\u0009b\u000d"]["`+"\ufffd"+`"][""]`, "format: jsonl")
	if !slices.Equal(r.failed, []component.TupleID{2, 3, 4}) || !slices.Equal(r.anchors, []component.TupleID{1, 5, 6}) {
		t.Errorf("failed %v and anchored to %v", r.failed, r.anchors)
	}
}

func TestOutputThatOutgrowsMemoryKeepsItsOrder(t *testing.T) {
	task := newTask(t, "line")
	r := open(t, Spec{Command: `awk 'BEGIN { for (i = 100000; i < 200000; i++) printf "%d%100s\n", i, "" }'`}, task).process(`["a"]`)
	if len(r.emitted) != 100_000 || !slices.IsSorted(r.emitted) || len(slices.Compact(r.emitted)) != 100_000 {
		t.Errorf("emitted %d tuples, or out of order; %s", len(r.emitted), r.cause)
	}
	if left, _ := os.ReadDir(task.DataDir); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
}

func TestScopeAllKeepsItsInputAcrossLives(t *testing.T) {
	task, spec := newTask(t, "line"), Spec{Command: "sort", Scope: ScopeAll}
	open(t, spec, task).process(`["c"]`).process(`["a"]`).want("", "")
	kept := filepath.Join(task.DataDir, "pipe-input")
	if err := os.WriteFile(kept, []byte(mustRead(t, kept)+"torn"), 0o600); err != nil {
		t.Fatal(err)
	}
	r := open(t, spec, task).process(`["b"]`)
	if err := r.bolt.Finish(2); err != nil || <-r.done != nil {
		t.Fatal("finish failed", err)
	}
	r.want(`["a"]["b"]["c"]`, "")
	if err := r.bolt.Close(); err != nil {
		t.Fatal(err)
	}
	if left, _ := os.ReadDir(task.DataDir); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
}

func mustRead(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestOpenFindsWhatCannotWork(t *testing.T) {
	for command, want := range map[string]string{
		"cat | no-such-tool":                      "no-such-tool was not found on PATH",
		"while read -r l; do no-such-tool; done":  "no-such-tool was not found",
		"./total.awk":                             "chmod +x",
		"awk -f total.awk":                        "END",
		"no-such-tool || cat":                     "",
		"PATH=bin:$PATH no-such-tool":             "",
		"cd bin && ./no-such-tool":                "",
		`mine() { cat; }; mine | "$TOOL"; printf`: "",
	} {
		task := newTask(t, "line")
		if err := os.WriteFile(filepath.Join(task.Dir, "total.awk"), []byte("END { print 1 }"), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := NewBolt(Spec{Command: command}).Open(t.Context(), task, nil)
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", command, err, want)
		}
	}
}
