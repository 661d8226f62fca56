// Package docs checks the Markdown files: their links, and each block of code by its language. CONTRIBUTING.md gives the rules.
package docs

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

var (
	fenced   = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	codeSpan = regexp.MustCompile("`[^`\n]*`")
	link     = regexp.MustCompile(`\]\(([^)\s:]+)\)`) // a target with a colon is not relative
	heading  = regexp.MustCompile(`(?m)^#+ +(.*)$`)
	notInID  = regexp.MustCompile(`[^\pL\pN _-]`)
)

func prose(page string) string { return fenced.ReplaceAllString(page, "") }

// resolves follows a link from a page. An anchor is spelt as GitHub spells a heading's.
func resolves(tree fs.FS, page, target string) bool {
	file, anchor, _ := strings.Cut(target, "#")
	if file != "" {
		page = path.Join(path.Dir(page), file)
	}
	if _, err := fs.Stat(tree, page); err != nil || anchor == "" {
		return err == nil
	}
	text, _ := fs.ReadFile(tree, page) // a folder has no headings
	return slices.ContainsFunc(heading.FindAllStringSubmatch(prose(string(text)), -1), func(match []string) bool {
		return strings.ReplaceAll(notInID.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-") == anchor
	})
}

func brokenLinks(t *testing.T, tree fs.FS) (broken []string, checked int) {
	t.Helper()
	for name, text := range pages(t, tree) {
		for _, match := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(prose(text), ""), -1) {
			if checked++; !resolves(tree, name, match[1]) {
				broken = append(broken, fmt.Sprint(name, ": ", match[1]))
			}
		}
	}
	slices.Sort(broken)
	return broken, checked
}

func TestEveryRelativeLinkResolves(t *testing.T) {
	if broken, checked := brokenLinks(t, os.DirFS(repository)); len(broken) > 0 || checked == 0 {
		t.Errorf("of %d links, these lead nowhere:\n%s", checked, strings.Join(broken, "\n"))
	}
}

func TestAMissingFileOrHeadingIsFound(t *testing.T) {
	broken, _ := brokenLinks(t, fstest.MapFS{
		"a.md":     {Data: []byte("# The `file` spout\n[1](#the-file-spout) [2](sub/b.md#gone) [3](https://example.com) `[4](code)`")},
		"sub/b.md": {Data: []byte("```\n# gone\n```\n[5](../a.md#the-file-spout) [6](a.md)")},
	})
	if want := []string{"a.md: sub/b.md#gone", "sub/b.md: a.md"}; !slices.Equal(broken, want) {
		t.Errorf("got %q, want %q", broken, want)
	}
}
