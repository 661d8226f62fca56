package conformance

import (
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"strings"
)

//go:embed scenarios/*.txt
var scenarioFiles embed.FS

// Scenario is one story that a program must act out.
type Scenario struct {
	Name string
	// Needs lists the optional capabilities that it uses.
	Needs []string
	steps []step
}

// step is one line of a scenario: `verb word key=JSON…`, where the word is optional.
type step struct {
	line       int
	text       string
	verb, word string
	keys       map[string]json.RawMessage
}

// Scenarios returns the whole suite, in order of name.
func Scenarios() ([]Scenario, error) {
	paths, err := fs.Glob(scenarioFiles, "scenarios/*")
	if err != nil {
		return nil, err
	}
	scenarios := make([]Scenario, len(paths))
	for i, file := range paths {
		text, err := scenarioFiles.ReadFile(file)
		if err == nil {
			scenarios[i], err = parseScenario(strings.TrimSuffix(path.Base(file), ".txt"), string(text))
		}
		if err != nil {
			return nil, err
		}
	}
	return scenarios, nil
}

func parseScenario(name, text string) (Scenario, error) {
	scenario := Scenario{Name: name}
	for i, line := range strings.Split(text, "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		next, err := parseStep(line)
		if next.line = i + 1; err != nil {
			return scenario, fmt.Errorf("%s, line %d: %w", name, next.line, err)
		}
		if next.verb == "needs" {
			scenario.Needs = append(scenario.Needs, next.word)
		} else {
			scenario.steps = append(scenario.steps, next)
		}
	}
	return scenario, nil
}

func parseStep(line string) (step, error) {
	verb, rest, _ := strings.Cut(line, " ")
	parsed := step{text: line, verb: verb, keys: map[string]json.RawMessage{}}
	if word, after, _ := strings.Cut(rest, " "); !strings.Contains(word, "=") {
		parsed.word, rest = word, after
	}
	for rest != "" {
		key, after, _ := strings.Cut(rest, "=")
		var value json.RawMessage
		if err := json.NewDecoder(strings.NewReader(after)).Decode(&value); err != nil {
			return parsed, fmt.Errorf("%s: %w", key, err)
		}
		parsed.keys[key], rest = value, strings.TrimSpace(after[len(value):])
	}
	return parsed, nil
}

// number removes a key from keys and returns its value, or the fallback if it has none.
func number(keys map[string]json.RawMessage, key string, fallback int) int {
	_ = json.Unmarshal(keys[key], &fallback)
	delete(keys, key)
	return fallback
}
