// Package docs checks the Markdown files.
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

func prose(tree fs.FS, name string) (string, error) {
	text, err := fs.ReadFile(tree, name)
	return fenced.ReplaceAllString(string(text), ""), err
}

// resolves follows a link from a page. An anchor is spelt as GitHub spells a heading's.
func resolves(tree fs.FS, page, target string) bool {
	file, anchor, _ := strings.Cut(target, "#")
	if file != "" {
		page = path.Join(path.Dir(page), file)
	}
	if _, err := fs.Stat(tree, page); err != nil || anchor == "" {
		return err == nil
	}
	text, _ := prose(tree, page) // a folder has no headings
	return slices.ContainsFunc(heading.FindAllStringSubmatch(text, -1), func(match []string) bool {
		return strings.ReplaceAll(notInID.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-") == anchor
	})
}

func brokenLinks(t *testing.T, tree fs.FS) (broken []string, checked int) {
	t.Helper()
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (entry.Name()[0] == '.' || entry.Name() == "node_modules"):
			return fs.SkipDir
		case path.Ext(name) != ".md":
			return nil
		}
		text, err := prose(tree, name)
		for _, match := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(text, ""), -1) {
			if checked++; !resolves(tree, name, match[1]) {
				broken = append(broken, fmt.Sprint(name, ": ", match[1]))
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return broken, checked
}

func TestEveryRelativeLinkResolves(t *testing.T) {
	if broken, checked := brokenLinks(t, os.DirFS("../..")); len(broken) > 0 || checked == 0 {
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
