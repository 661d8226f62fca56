package bundle

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"
)

// IgnoreFile lists, in the syntax of .gitignore, what to leave out of a folder's bundle.
const IgnoreFile = ".rainbandignore"

// defaultExclusions is secrets, history, and what is built for one machine. A "!" line can bring one back.
var defaultExclusions = []string{
	".git", ".hg", ".svn",
	".env", ".env.*", ".envrc", ".ssh", ".aws", ".gnupg", ".netrc", ".npmrc", ".pypirc", ".rainband",
	".git-credentials", ".pgpass", ".kube",
	"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "credential.pem", "login.pem",
	".venv", "venv", "node_modules", "__pycache__", "*.pyc", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".tox",
	"storm-local", "*.rbundle", ".partial-*", ".DS_Store",
}

type rule struct {
	segments []string
	keep     bool
	dirOnly  bool
}

type rules []rule

// Excluder returns the test for what a bundle of dir leaves out, given a slash-separated name within it.
func Excluder(dir string) (func(name string, isDir bool) bool, error) {
	all, err := readRules(dir)
	return all.exclude, err
}

func readRules(dir string) (rules, error) {
	file := filepath.Join(dir, IgnoreFile)
	text, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if !utf8.Valid(text) || strings.ContainsRune(string(text), 0) {
		return nil, fmt.Errorf("%s is not UTF-8 text", file)
	}
	var all rules
	for _, line := range defaultExclusions {
		all = append(all, rule{segments: []string{"**", line}})
	}
	for i, line := range strings.Split(strings.TrimPrefix(string(text), "\ufeff"), "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		parsed, err := parseRule(line)
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %q: %w", file, i+1, line, err)
		}
		all = append(all, parsed)
	}
	return all, nil
}

func parseRule(line string) (rule, error) {
	var parsed rule
	line, parsed.keep = strings.CutPrefix(line, "!")
	line, parsed.dirOnly = strings.CutSuffix(line, "/")
	if !strings.Contains(line, "/") {
		line = "**/" + line
	}
	if strings.HasSuffix(line, "/**") { // the content, and not the folder itself
		line += "/*"
	}
	line = strings.TrimPrefix(strings.TrimPrefix(line, "./"), "/")
	parsed.segments = strings.Split(strings.ReplaceAll(line, "[!", "[^"), "/")
	for _, segment := range parsed.segments {
		if _, err := path.Match(segment, ""); err != nil {
			return rule{}, err
		}
	}
	return parsed, nil
}

// exclude says whether a slash-separated name is left out. The last rule that matches decides.
func (r rules) exclude(name string, isDir bool) bool {
	segments := strings.Split(name, "/")
	for _, each := range slices.Backward(r) {
		if (isDir || !each.dirOnly) && matchSegments(each.segments, segments) {
			return !each.keep
		}
	}
	return false
}

// matchSegments only ever goes back to the latest "**", so no pattern takes exponential time.
func matchSegments(pattern, name []string) bool {
	at, star, resume := 0, -1, 0
	for i := 0; i < len(name); {
		switch {
		case at < len(pattern) && pattern[at] == "**":
			star, resume = at, i
			at++
		case at < len(pattern) && matchSegment(pattern[at], name[i]):
			at++
			i++
		case star >= 0:
			resume++
			at, i = star+1, resume
		default:
			return false
		}
	}
	return at == len(pattern)
}

func matchSegment(pattern, name string) bool {
	matched, _ := path.Match(pattern, name)
	return matched
}
