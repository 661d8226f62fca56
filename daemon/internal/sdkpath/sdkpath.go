// Package sdkpath puts the SDKs that the binary carries on the search paths of children.
package sdkpath

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Env returns base with the SDKs first on each language's search path, and RAINBAND_BIN naming this executable.
func Env(base []string) ([]string, error) {
	root, err := Root()
	if err != nil {
		return nil, err
	}
	return sdkEnv(root, base)
}

// ShimsEnv is Env with storm.py, storm.rb and storm.js on the search paths too.
func ShimsEnv(base []string) ([]string, error) {
	root, err := Root()
	if err != nil {
		return nil, err
	}
	for _, shim := range shims {
		base = Prepend(base, shim.searchPath, filepath.Join(root, filepath.Dir(shim.file)))
	}
	return sdkEnv(root, withRelativeShims(root, base))
}

func sdkEnv(root string, env []string) ([]string, error) {
	executable, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("finding this executable: %w", err)
	}
	env = Set(env, "RAINBAND_BIN", executable)
	env = Prepend(env, "PYTHONPATH", filepath.Join(root, "python"))
	env = Prepend(env, "RUBYLIB", filepath.Join(root, "ruby", "lib"))
	// Ruby's own first heap is so small that a batch or two fills it, and collections take an eighth of a bolt's time.
	env = Set(env, "RUBY_GC_HEAP_INIT_SLOTS", cmp.Or(Lookup(env, "RUBY_GC_HEAP_INIT_SLOTS"), "200000"))
	env = Prepend(env, "PATH", filepath.Join(root, "shell-adapters"))
	return nodeEnv(root, env)
}

// Lookup returns a variable's value. As for a process, its last entry counts.
func Lookup(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// Set returns a copy of env in which the variable has this value.
func Set(env []string, name, value string) []string {
	others := slices.DeleteFunc(slices.Clone(env), func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
	return append(others, name+"="+value)
}

// Prepend returns a copy of env in which dir leads the variable's list of folders.
func Prepend(env []string, name, dir string) []string {
	others := slices.DeleteFunc(filepath.SplitList(Lookup(env, name)), func(other string) bool { return other == dir })
	return Set(env, name, strings.Join(append([]string{dir}, others...), string(filepath.ListSeparator)))
}
