// Package pipe makes a spout or a bolt of a shell command whose lines are tuples.
package pipe

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"rainband/shell-adapters/columns"
)

// The formats.
const (
	Text  = columns.Text
	TSV   = columns.TSV
	JSONL = columns.JSONL
)

// The scopes.
const (
	ScopeBatch = "batch"
	ScopeAll   = "all"
)

// Spec is a `pipe:` component as its topology describes it.
type Spec struct {
	// Command is run by bash.
	Command string
	// In and Out are formats; empty means Text.
	In, Out string
	// Types converts output columns, by field name, to int, float, bool, json or string.
	Types map[string]string
	// Scope is empty if the topology does not say, which runs as ScopeBatch.
	Scope string
}

// Check reports what is wrong with a bolt's spec, as far as can be told without running anything.
func Check(spec Spec) error {
	_, err := checkBolt(spec, nil)
	return err
}

// CheckSpout is Check for a spout, whose command runs once and so may work across lines.
func CheckSpout(spec Spec) error {
	_, err := spec.parse()
	return err
}

// checkBolt also looks into the files that a command takes its program from, if it is given read.
func checkBolt(spec Spec, read fileReader) (*script, error) {
	parsed, err := spec.parse()
	if err != nil {
		return nil, err
	}
	if culprit := findCrossLine(parsed.file, read); culprit != "" && spec.Scope == "" {
		return nil, fmt.Errorf("%s works across lines, but the command runs once for each batch: "+
			"add `scope: all` to run it once over the whole input, or `scope: batch` if each batch is meant", culprit)
	}
	return parsed, nil
}

func (s Spec) parse() (*script, error) {
	for _, format := range []string{s.In, s.Out} {
		if !slices.Contains([]string{"", Text, TSV, JSONL}, format) {
			return nil, fmt.Errorf("the format %q is not text, tsv or jsonl", format)
		}
	}
	if !slices.Contains([]string{"", ScopeBatch, ScopeAll}, s.Scope) {
		return nil, fmt.Errorf("the scope %q is not batch or all", s.Scope)
	}
	for _, field := range slices.Sorted(maps.Keys(s.Types)) {
		if _, err := columns.ConverterFor(field, s.Types[field]); err != nil {
			return nil, err
		}
	}
	if strings.TrimSpace(s.Command) == "" {
		return nil, errors.New("the command is empty")
	}
	return parseScript(s.Command)
}

// checkWidth refuses a stream that the text format cannot hold.
func checkWidth(format, stream string, fields []string) error {
	if cmp.Or(format, Text) == Text && len(fields) != 1 {
		return fmt.Errorf("the text format has one field, but %s has %v: use `format: tsv` or `format: jsonl`", stream, fields)
	}
	return nil
}
