package testkit

import (
	"encoding/json"
	"strings"
	"testing"
	"time"
)

// Result is what a command left behind. Its checks can be chained.
type Result struct {
	tb   testing.TB
	name string
	// Status is the exit status, or -1 after a signal.
	Status         int
	Stdout, Stderr string
	// Elapsed is for benchmarks. A test must not depend on it.
	Elapsed time.Duration
}

// WantStatus ends the test unless the command exited with this status.
func (r Result) WantStatus(status int) Result {
	r.tb.Helper()
	if r.Status != status {
		r.tb.Fatalf("%s: exit status %d, want %d", r.name, r.Status, status)
	}
	return r
}

// WantStdout fails the test unless stdout contains each of the texts.
func (r Result) WantStdout(texts ...string) Result {
	r.tb.Helper()
	return r.want("stdout", r.Stdout, texts)
}

// WantStderr fails the test unless stderr contains each of the texts.
func (r Result) WantStderr(texts ...string) Result {
	r.tb.Helper()
	return r.want("stderr", r.Stderr, texts)
}

func (r Result) want(stream, output string, texts []string) Result {
	r.tb.Helper()
	for _, text := range texts {
		if !strings.Contains(output, text) {
			r.tb.Errorf("%s: %s lacks %q", r.name, stream, text)
		}
	}
	return r
}

// Lines splits text into its complete lines, without their ends. A last line that is still being written is left out.
func Lines(text string) []string {
	lines := strings.Split(text, "\n")
	return lines[:len(lines)-1]
}

// Records decodes each complete line of text, as the stdout and file bolts write them, into a T.
func Records[T any](tb testing.TB, text string) []T {
	tb.Helper()
	lines := Lines(text)
	records := make([]T, len(lines))
	for i, line := range lines {
		if err := json.Unmarshal([]byte(line), &records[i]); err != nil {
			tb.Fatalf("line %d, %q: %v", i+1, shorten(line), err)
		}
	}
	return records
}
