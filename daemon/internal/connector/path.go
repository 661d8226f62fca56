package connector

import (
	"path/filepath"
	"strings"

	"rainband/multilang/component"
)

// Path resolves a path from a component's options.
func Path(task *component.Task, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(task.Dir, path)
}

// FromEnvironment reports whether an option has yet to be filled, and so cannot be checked until its task starts.
func FromEnvironment(text string) bool { return strings.Contains(text, "${env:") }
