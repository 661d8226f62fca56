package topology

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"rainband/daemon/internal/config"
	"rainband/multilang/component"
)

// catalogue has an option of every type. Loading never constructs a built-in.
var catalogue = []component.Builtin{{
	Name: "source",
	Options: []component.Option{
		{Name: "path", Type: component.InputPath},
		{Name: "follow", Type: component.Boolean, Default: false},
		{Name: "skip", Type: component.Integer, Default: 7},
		{Name: "label", Type: component.Text},
		{Name: "mode", Type: component.Text, OneOf: []string{"fast", "safe"}},
	},
	Outputs:  func(component.Options) map[string][]string { return map[string][]string{"default": {"line"}} },
	NewSpout: func(component.Options) component.Spout { return nil },
}, {
	Name:    "sink",
	Options: []component.Option{{Name: "path", Type: component.OutputPath, Required: true}},
	NewBolt: func(component.Options) component.Bolt { return nil },
}}

// testOptions describes a folder that holds book.txt and split.py.
func testOptions(t *testing.T, vars ...string) Options {
	t.Helper()
	options := Options{Dir: filepath.Join(t.TempDir(), "my project"), WorkDir: "/typed/here", Builtins: catalogue, Vars: map[string]string{}}
	if err := os.Mkdir(options.Dir, 0o700); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"book.txt", "split.py"} {
		if err := os.WriteFile(filepath.Join(options.Dir, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, assignment := range vars {
		name, value, _ := strings.Cut(assignment, "=")
		options.Vars[name] = value
	}
	return options
}

func mustLoad(t *testing.T, text string, options Options) *Topology {
	t.Helper()
	top, _, err := Load("t.yaml", []byte(text), options)
	if err != nil {
		t.Fatal(err)
	}
	return top
}

func want(t *testing.T, got, wanted any) {
	t.Helper()
	if !reflect.DeepEqual(got, wanted) {
		t.Errorf("got %#v, want %#v", got, wanted)
	}
}

const everyKey = `
x-shared: &slow {timeout: 2m}
config: {topology.workers: 2, Big: 9007199254740993, ratio: 1.0}
spouts:
  lines: {use: source, with: {path: book.txt, skip: 9007199254740993}, outputs: [text]}
bolts:
  lower: {pipe: tr A-Z a-z, inputs: lines}
  Split:
    <<: *slow
    run: python3 -u split.py "two words" 'a$b' c\ d ''
    parallelism: 2
    tasks: 4
    inputs: [lower, {from: Split, stream: again, grouping: direct}]
    outputs: {default: [word, no], again: [line]}
    env: {ZIP: 010, FLAG: no}
    config: {topology.tick.tuple.freq.secs: 500ms}
    placement: {disk: ssd}
    start_timeout: 5s
    concurrency: 8
    batch: {max: 100, wait: 10ms}
    retry: {attempts: 5, backoff: 1s, max_backoff: 1m}
  table:
    pipe: sort
    scope: all
    format: {in: tsv, out: jsonl}
    types: {n: int}
    outputs: [word, n]
    inputs: [{from: Split, fields: word}]
`

func TestLoadFillsEverythingIn(t *testing.T) {
	top := mustLoad(t, everyKey, testOptions(t))
	want(t, top.Name, "my-project")
	want(t, top.Guarantee, AtLeastOnce)
	want(t, top.Config, config.Values{
		"topology.name": "my-project", "topology.workers": json.Number("2"),
		"Big": json.Number("9007199254740993"), "ratio": json.Number("1.0"),
	})
	shuffle := func(from, to string) component.Edge {
		return component.Edge{From: from, To: to, Stream: "default", Grouping: component.Shuffle}
	}
	wanted := []*Component{{
		ID: "Split", Role: Bolt, Run: []string{"python3", "-u", "split.py", "two words", "a$b", "c d", ""},
		Parallelism: 2, Tasks: 4, FirstTask: 1, Placement: map[string]string{"disk": "ssd"},
		Inputs:  []component.Edge{shuffle("lower", "Split"), {From: "Split", To: "Split", Stream: "again", Grouping: component.Direct}},
		Outputs: map[string][]string{"default": {"word", "no"}, "again": {"line"}},
		Env:     map[string]string{"ZIP": "010", "FLAG": "no"},
		Config:  config.Values{"topology.tick.tuple.freq.secs": json.Number("0.5")},
		Timeout: 2 * time.Minute, StartTimeout: 5 * time.Second, Concurrency: 8,
		Batch: Batch{100, 10 * time.Millisecond}, Retry: Retry{5, time.Second, time.Minute},
	}, {
		ID: "lines", Role: Spout, Use: "source", Parallelism: 1, Tasks: 1, FirstTask: 5, Concurrency: 1,
		With:    component.Options{"path": "book.txt", "follow": false, "skip": int64(9007199254740993)},
		Outputs: map[string][]string{"default": {"text"}},
	}, {
		ID: "lower", Role: Bolt, Pipe: &Pipe{Command: "tr A-Z a-z", In: "text", Out: "text"},
		Parallelism: 1, Tasks: 1, FirstTask: 6, Concurrency: 1,
		Inputs: []component.Edge{shuffle("lines", "lower")}, Outputs: map[string][]string{"default": {"line"}},
	}, {
		ID: "table", Role: Bolt, Pipe: &Pipe{"sort", "tsv", "jsonl", map[string]string{"n": "int"}, "all"},
		Parallelism: 1, Tasks: 1, FirstTask: 7, Concurrency: 1,
		Inputs:  []component.Edge{{From: "Split", To: "table", Stream: "default", Grouping: component.Fields, Fields: []string{"word"}}},
		Outputs: map[string][]string{"default": {"word", "n"}},
	}}
	want(t, len(top.Components), len(wanted))
	for i, c := range top.Components {
		want(t, *c, *wanted[i])
	}
}

func TestTopologySurvivesJSON(t *testing.T) {
	top := mustLoad(t, everyKey, testOptions(t))
	data, err := json.Marshal(top)
	if err != nil {
		t.Fatal(err)
	}
	var decoded *Topology
	if err := json.Unmarshal(data, &decoded); err != nil {
		t.Fatal(err)
	}
	want(t, decoded, top)
}

func TestPrecedence(t *testing.T) {
	options := testOptions(t)
	options.Settings = config.Settings{
		Machine: config.Values{"a": "machine", "b": "machine", "c": "machine", "d": "machine", "nimbus.port": 1},
		Flags:   config.Values{"c": "flag", "d": "flag", "topology.name": "renamed"},
	}
	top := mustLoad(t, "name: x\nconfig: {b: file, c: file, d: file}\nspouts: {s: {use: source, config: {d: own}}}", options)
	conf := top.ConfigOf(top.Component("s"))
	want(t, []any{conf["topology.debug"], conf["a"], conf["b"], conf["c"], conf["d"], conf["nimbus.port"], top.Name},
		[]any{false, "machine", "file", "flag", "own", nil, "renamed"})
}

func TestANameOnTheCommandLineMayLookLikeJSON(t *testing.T) {
	options := testOptions(t)
	for name, flag := range map[string]any{"2024": json.Number("2024"), "true": true} {
		options.Settings.Flags = config.Values{"topology.name": flag}
		want(t, mustLoad(t, "name: x\nspouts: {s: {use: source}}", options).Name, name)
	}
}

func TestTaskCounts(t *testing.T) {
	for _, c := range []struct {
		conf, keys       string
		executors, tasks int
	}{
		{"", "parallelism: 3", 3, 3},
		{"", "tasks: 3", 1, 3},
		{"topology.tasks: 5", "parallelism: 2", 2, 5},
		{"topology.tasks: 5", "tasks: 2", 1, 2},
		{"topology.tasks: 5", "parallelism: 4, config: {topology.tasks: 3}", 3, 3},
		{"topology.max.task.parallelism: 2", "parallelism: 4, tasks: 8", 2, 2},
		{"topology.max.task.parallelism: 2", "tasks: 8, config: {topology.max.task.parallelism: 6}", 1, 6},
	} {
		s := mustLoad(t, "config: {"+c.conf+"}\nspouts: {s: {use: source, "+c.keys+"}}", testOptions(t)).Component("s")
		if s.Parallelism != c.executors || s.Tasks != c.tasks {
			t.Errorf("%+v gave %d executors and %d tasks", c, s.Parallelism, s.Tasks)
		}
	}
}

func TestNoAckersMeansAtMostOnce(t *testing.T) {
	top := mustLoad(t, "config: {topology.acker.executors: 0}\nspouts: {s: {use: source}}", testOptions(t))
	want(t, top.Guarantee, AtMostOnce)
}

func TestVariables(t *testing.T) {
	top := mustLoad(t, `
config:
  topology.workers: "${n}"
  typed: ${n}
  quoted: "${n}"
  doubtful: ${zip}
  nested: [{a: "${absent:-x y}/${empty:-z}/${empty}"}]
  escaped: $${n} costs $5
  model: ${model}
spouts:
  s: {use: source, with: {follow: "${on}", skip: "${n}", path: "${in}", label: "${in}"}, env: {A: "${hostile}"}}
bolts:
  whole: {use: sink, inputs: s, with: {path: "${in}"}}
  folder: {use: sink, inputs: s, with: {path: "${in}/x"}}
  part: {use: sink, inputs: s, with: {path: "${in}.out"}}
  fallback: {use: sink, inputs: s, with: {path: "${absent:-out}"}}
  dash: {use: sink, inputs: s, with: {path: "${dash}"}}
`, testOptions(t, "n=3", "zip=010", "empty=", "on=true", "in=data", "dash=-", "model=../m", "hostile=a: [b, ${n}"))
	want(t, top.Config, config.Values{
		"topology.name": "my-project", "topology.workers": json.Number("3"), "typed": json.Number("3"), "quoted": "3",
		"doubtful": "010", "nested": []any{map[string]any{"a": "x y/z/"}}, "escaped": "${n} costs $5", "model": "/typed/here/../m",
	})
	want(t, top.Component("s").With, component.Options{"follow": true, "skip": int64(3), "path": "/typed/here/data", "label": "data"})
	want(t, top.Component("s").Env["A"], "a: [b, ${n}")
	for id, path := range map[string]string{
		"whole": "/typed/here/data", "folder": "/typed/here/data/x", "part": "data.out", "fallback": "out", "dash": "-",
	} {
		want(t, top.Component(id).With.Text("path"), path)
	}
}

func TestEnvIsResolvedOnlyInCopies(t *testing.T) {
	top := mustLoad(t, `
config: {list: ["${env:KEY}"]}
spouts:
  s:
    use: source
    with: {label: "${dollar}${env:KEY}"}
    config: {own: "${env:UNSET:-fallback}"}
    env: {A: "a-${env:KEY}", ESCAPED: "$${env:KEY}", PASSED: "${passed}"}
`, testOptions(t, "dollar=$", "passed=${env:KEY} $${env:"))
	lookup := func(name string) (string, bool) { return map[string]string{"KEY": "s3cret"}[name], name == "KEY" }
	resolved, conf, err := ResolveEnv(top.Component("s"), top.Config, lookup)
	if err != nil {
		t.Fatal(err)
	}
	want(t, resolved.Env, map[string]string{"A": "a-s3cret", "ESCAPED": "${env:KEY}", "PASSED": "${env:KEY} $${env:"})
	want(t, []any{resolved.With["label"], resolved.Config["own"], conf["list"]}, []any{"$s3cret", "fallback", []any{"s3cret"}})
	if stored, _ := json.Marshal(top); strings.Contains(string(stored), "s3cret") {
		t.Errorf("the topology holds the secret: %s", stored)
	}
	_, _, err = ResolveEnv(top.Component("s"), nil, func(string) (string, bool) { return "", false })
	if err == nil || !strings.HasPrefix(err.Error(), "spout s: ") || !strings.HasSuffix(err.Error(), ": KEY") {
		t.Errorf("got %v", err)
	}
}

func TestMaskedHidesSecretsEverywhere(t *testing.T) {
	top := mustLoad(t, `
config: {db.password: s3cret}
spouts:
  a: {use: source, with: {label: "redis://:s3cret@host"}, env: {TOKEN: s3cret}, config: {secret: s3cret}}
  b: {run: [sh, --password=s3cret]}
  c: {pipe: "curl https://me:s3cret@host"}
`, testOptions(t))
	before, _ := json.Marshal(top)
	if shown, _ := json.Marshal(top.Masked()); strings.Contains(string(shown), "s3cret") {
		t.Errorf("a secret is shown: %s", shown)
	}
	after, _ := json.Marshal(top)
	want(t, string(after), string(before))
}
