package docs

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"rainband/tests/testkit"
)

type mapping = map[string]any

// asTopology puts part of a topology file in its place. It returns nil for YAML that is no such part.
func asTopology(part mapping) mapping {
	keys := slices.Sorted(maps.Keys(part))
	isComponent := func(key string) bool {
		c, _ := part[key].(mapping)
		return c["run"] != nil || c["pipe"] != nil || c["use"] != nil
	}
	switch {
	case part["spouts"] != nil || part["bolts"] != nil || part["config"] != nil || part["guarantee"] != nil:
		return part
	case slices.ContainsFunc(keys, isComponent):
		return mapping{"bolts": part}
	case part["inputs"] != nil:
		part["run"] = cmp.Or[any](part["run"], "cat")
		return mapping{"bolts": mapping{"it": part}}
	case slices.ContainsFunc(keys, func(key string) bool { return strings.Contains(key, ".") }):
		return mapping{"config": part}
	}
	return nil
}

// supplySpouts adds a spout for each input that is not shown, with every word of the block as a field of each stream.
func supplySpouts(top mapping, text string) {
	words := slices.Compact(slices.Sorted(slices.Values(regexp.MustCompile(`[a-z_]+`).FindAllString(text, -1))))
	spouts, bolts := mapping{}, mapping{}
	if shown, ok := top["spouts"].(mapping); ok {
		spouts = shown
	}
	if shown, ok := top["bolts"].(mapping); ok {
		bolts = shown
	}
	streams := mapping{"default": words}
	for _, match := range regexp.MustCompile(`stream: (\w+)`).FindAllStringSubmatch(text, -1) {
		streams[match[1]] = words
	}
	for _, bolt := range bolts {
		keys, _ := bolt.(mapping)
		inputs, _ := keys["inputs"].([]any)
		for _, input := range inputs {
			if long, ok := input.(mapping); ok {
				input = long["from"]
			}
			if from, _ := input.(string); spouts[from] == nil && bolts[from] == nil {
				spouts[from] = mapping{"run": "cat", "outputs": streams}
			}
		}
		if inputs == nil && keys != nil {
			keys["inputs"], spouts["source"] = []string{"source"}, mapping{"run": "cat", "outputs": streams}
		}
	}
	if len(spouts) == 0 {
		spouts["source"] = mapping{"run": "cat", "outputs": streams}
	}
	top["spouts"] = spouts
}

var fileName = regexp.MustCompile(`\b\w[\w/-]*\.(?:py|js|mjs|rb|sh|txt|csv|jsonl|log)\b`)

// validate checks a topology, whole or completed, in a folder that has the files that it names.
func validate(t *testing.T, text string) (result testkit.Result, isTopology bool) {
	t.Helper()
	var part mapping
	if err := yaml.Unmarshal([]byte(text), &part); err != nil {
		t.Fatal(err)
	}
	top := asTopology(part)
	if top == nil {
		return result, false
	}
	if part["spouts"] == nil || part["bolts"] == nil {
		supplySpouts(top, text)
		completed, err := yaml.Marshal(top)
		if err != nil {
			t.Fatal(err)
		}
		text = string(completed)
	}
	project := testkit.NewProject(t, map[string]string{"topology.yaml": text})
	for _, name := range fileName.FindAllString(text, -1) {
		project.Write(name, "")
	}
	return project.Run("validate"), true
}

// showsMistakes reports whether the page goes on to show the error that a block gives.
func showsMistakes(t *testing.T, b block) bool {
	blocks := blocksOf(t, b.page)
	next := slices.Index(blocks, b) + 1
	return next < len(blocks) && strings.HasPrefix(blocks[next].text, "rainband: ")
}

func TestTopologiesValidate(t *testing.T) {
	t.Parallel()
	eachBlock(t, func(t *testing.T, b block) {
		result, isTopology := validate(t, b.text)
		switch {
		case showsMistakes(t, b):
			result.WantStatus(2)
		case isTopology:
			result.WantStatus(0).WantStdout(" is valid")
		}
	}, "yaml")
}

func TestAMistakeInPartOfATopologyIsFound(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"count: {run: cat, stat: true, inputs: [split]}":   `"stat"`,
		"inputs: [{from: split, grouping: globl}]":         `"globl"`,
		"spouts: {lines: {use: file, with: {pth: a.txt}}}": `"pth"`,
		"topology.workers: many":                           "topology.workers",
	} {
		result, isTopology := validate(t, text)
		if !isTopology || result.Status != 2 || !strings.Contains(result.Stderr, want) {
			t.Errorf("%s gave status %d and %q", text, result.Status, result.Stderr)
		}
	}
}

func TestJSONParses(t *testing.T) {
	t.Parallel()
	eachBlock(t, func(t *testing.T, b block) {
		decoder := json.NewDecoder(strings.NewReader(b.text))
		var err error
		for err == nil {
			err = decoder.Decode(new(any))
		}
		if !errors.Is(err, io.EOF) {
			t.Error(err)
		}
	}, "json")
}
