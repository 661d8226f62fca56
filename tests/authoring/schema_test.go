// Package authoring_test checks what helps in writing a topology: the schema, the graph, completion and --watch.
package authoring_test

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"rainband/tests/testkit"
)

// schemaCheck returns a function that holds a file's text against `rainband schema`.
func schemaCheck(t *testing.T) func(text string) error {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(testkit.NewProject(t, nil).MustRun("schema").Stdout))
	must(err)
	compiler := jsonschema.NewCompiler()
	must(compiler.AddResource("schema.json", document))
	schema, err := compiler.Compile("schema.json")
	must(err)
	return func(text string) error {
		var value any
		must(yaml.Unmarshal([]byte(text), &value))
		asJSON, err := json.Marshal(value)
		must(err)
		must(json.Unmarshal(asJSON, &value))
		return schema.Validate(value)
	}
}

func TestTheSchemaAcceptsEveryExample(t *testing.T) {
	check, checked := schemaCheck(t), 0
	for _, dir := range []string{"examples", "bench/components", "tests/ui"} {
		err := filepath.WalkDir(testkit.Path(dir), func(path string, _ fs.DirEntry, err error) error {
			if err != nil || filepath.Ext(path) != ".yaml" {
				return err
			}
			text, err := os.ReadFile(path)
			if isFlux := strings.Contains(string(text), "className"); strings.Contains(string(text), "spouts:") && !isFlux {
				checked++
				if err := check(string(text)); err != nil {
					t.Errorf("%s: %v", path, err)
				}
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if checked < 7 {
		t.Errorf("only %d examples were found", checked)
	}
}

const sound = `name: sound
guarantee: at-least-once
x-note: anything
config: {topology.workers: 2, my.own: [1]}
spouts:
  lines: {use: file, with: {path: in.txt, follow: false}}
bolts:
  upper: {pipe: tr a-z A-Z, format: text, inputs: [lines], timeout: 5s, batch: {max: 10}}
  count:
    run: cat
    parallelism: 2
    inputs: [{from: upper, grouping: global}]
    window: {length: 10s}
`

func TestTheSchemaRefusesWhatValidationDoes(t *testing.T) {
	check, p := schemaCheck(t), testkit.NewProject(t, map[string]string{"topology.yaml": sound, "in.txt": ""})
	p.MustRun("validate")
	if err := check(sound); err != nil {
		t.Fatal(err)
	}
	for _, mistake := range [][2]string{
		{"guarantee:", "guarantees:"},
		{"at-least-once", "twice"},
		{"topology.workers: 2", "topology.workers: many"},
		{"use: file", "use: files"},
		{"use: file", "use: stdout"},
		{"use: file", "inputs: [upper], use: file"},
		{"path: in.txt, ", ""},
		{"follow: false", "folow: false"},
		{"follow: false", "follow: maybe"},
		{"format: text", "format: xml"},
		{"inputs: [lines], ", ""},
		{"5s", "5"},
		{"max: 10", "most: 10"},
		{"run: cat", "command: cat"},
		{"run: cat", "run: cat\n    pipe: cat"},
		{"run: cat", "run: cat\n    with: {a: b}"},
		{"parallelism: 2", "parallelism: 0"},
		{"from: upper, ", ""},
		{"global", "random"},
		{"length: 10s", "length: 10s, gap: 1s"},
	} {
		text := strings.Replace(sound, mistake[0], mistake[1], 1)
		p.Write("topology.yaml", text)
		if status := p.Run("validate").Status; status != 2 || check(text) == nil {
			t.Errorf("%q for %q: validate exits with %d, and the schema says %v", mistake[1], mistake[0], status, check(text))
		}
	}
}
