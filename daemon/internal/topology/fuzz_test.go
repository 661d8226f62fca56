package topology

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"rainband/tests/fuzzkit"
)

func FuzzATopologyIsRefusedOrSound(f *testing.F) {
	seeds := []string{
		everyKey, "spouts: {s: {use: source}}\nconfig: {a: '${v:-$${x}}', b: '${env:B:-1}'}",
		"spouts: {s: {pipe: 'yes | head', outputs: [t]}}\nbolts:\n  w: {run: [cat], inputs: [{from: s, fields: [t]}], state: {ttl: 1h},\n" +
			"    window: {length: 10s, slide: 5s, time: t, lag: 1s, late: old}, outputs: [n]}\n  b: {pipe: cat, inputs: [w]}\n",
	}
	seeds = slices.Repeat(seeds, 4) // mutations of a sound file get furthest
	paths, _ := filepath.Glob("testdata/mistakes/*.yaml")
	for _, path := range paths {
		data, _ := os.ReadFile(path)
		seeds = append(seeds, string(data))
	}
	options := Options{Dir: f.TempDir(), Builtins: catalogue}
	fuzzkit.Run(f, 1000, seeds, func(t *testing.T, data []byte) {
		top, _, err := Load("t.yaml", data, options)
		if (top == nil) == (err == nil) {
			t.Fatalf("got both or neither of %v and %v", top, err)
		} else if err != nil {
			return
		}
		checkSound(t, top)
		var back Topology
		stored, err := json.Marshal(top)
		if err == nil {
			err = json.Unmarshal(stored, &back)
		}
		if again, _ := json.Marshal(&back); err != nil || !bytes.Equal(stored, again) {
			t.Fatalf("%s came back as %s, %v", stored, again, err)
		}
	})
}

// checkSound checks what a worker takes for granted.
func checkSound(t *testing.T, top *Topology) {
	t.Helper()
	nextTask := 1
	for _, c := range top.Components {
		if c.FirstTask != nextTask || c.Parallelism < 1 || c.Tasks < c.Parallelism || (c.Role == Bolt) != (len(c.Inputs) > 0) {
			t.Fatalf("it has the component %+v", c)
		}
		nextTask += c.Tasks
		for _, edge := range c.Inputs {
			fields, declared := top.Component(edge.From).Outputs[edge.Stream]
			if !declared || slices.ContainsFunc(edge.Fields, func(field string) bool { return !slices.Contains(fields, field) }) {
				t.Fatalf("it has the edge %+v from a stream of %v", edge, fields)
			}
		}
		if w := c.Window; w != nil && w.Slide.Milliseconds() <= 0 && w.Gap.Milliseconds() <= 0 && w.SlideCount <= 0 {
			t.Fatalf("it has the window %+v", w)
		}
	}
}

// A value given with --var may be anybody's text, and must never come to name a secret.
func FuzzAVariableStaysText(f *testing.F) {
	const file = "spouts: {s: {use: source, env: {A: '${v}', B: '$$${v}${env:KEY}${v}'}}}"
	secret := func(string) (string, bool) { return "<secret>", true }
	dir, pathLike := f.TempDir(), regexp.MustCompile(`^\.|\x00`)
	fuzzkit.Run(f, 1000, []string{"plain", "${env:KEY}", "{env:KEY}", "$${env:KEY:-x}$", "${v}$$"}, func(t *testing.T, value []byte) {
		top, _, err := Load("t.yaml", []byte(file), Options{Dir: dir, WorkDir: dir, Builtins: catalogue, Vars: map[string]string{"v": string(value)}})
		if err != nil || pathLike.Match(value) {
			return
		}
		resolved, _, err := ResolveEnv(top.Components[0], nil, secret)
		if err != nil {
			t.Fatal(err)
		}
		if v, env := string(value), resolved.Env; env["A"] != v || !strings.HasSuffix(env["B"], v+"<secret>"+v) && !strings.HasSuffix(env["B"], "{v}<secret>"+v) {
			t.Fatalf("it became %q", env)
		}
	})
}
