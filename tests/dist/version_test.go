package dist

import (
	"regexp"
	"testing"

	"rainband/multilang/protocol"
	"rainband/tests/testkit"
)

func TestEveryFileThatNamesTheReleaseAgrees(t *testing.T) {
	for file, pattern := range map[string]string{
		"python/rainband/_release.py":  `__version__ = "(.*)"`,
		"node/package.json":            `"version": "(.*)"`,
		"ruby/lib/rainband/release.rb": `VERSION = "(.*)"`,
		"CHANGELOG.md":                 `(?s)\A.*?\n## (\S+)`,
		"docs/install.md":              `rainband(?:-|@v)(\d+\.\d+\.\d+)`,
	} {
		matches := regexp.MustCompile(pattern).FindAllStringSubmatch(read(t, testkit.Path(file)), -1)
		if matches == nil {
			t.Errorf("%s names no release", file)
		}
		for _, match := range matches {
			if match[1] != protocol.Release {
				t.Errorf("%s has %s, and protocol.Release is %s", file, match[1], protocol.Release)
			}
		}
	}
}
