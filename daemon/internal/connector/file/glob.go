package file

import (
	"os"
	"path/filepath"
	"strings"

	"rainband/daemon/internal/connector"
	"rainband/multilang/component"
)

var globQuoter = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`)

// listed is a regular file, as it was when it was found.
type listed struct {
	path string
	info os.FileInfo
}

// patternOf returns the glob that a spout's path stands for. One that names a file stands for that file.
func patternOf(task *component.Task, path string) (pattern string, isGlob bool) {
	if _, err := os.Lstat(connector.Path(task, path)); err == nil || !strings.ContainsAny(path, "*?[") {
		return globQuoter.Replace(connector.Path(task, path)), false
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path), true
	}
	return filepath.Join(globQuoter.Replace(task.Dir), path), true
}

// glob lists regular files by name. As in a shell, a wildcard does not match a leading dot.
func glob(pattern string) (found []listed, _ error) {
	paths, err := filepath.Glob(pattern)
	for _, path := range paths {
		if strings.HasPrefix(filepath.Base(path), ".") && !strings.HasPrefix(filepath.Base(pattern), ".") {
			continue
		}
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			found = append(found, listed{path, info})
		}
	}
	return found, err
}
