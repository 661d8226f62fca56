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
)

const (
	repository = "../.."
	// tutorial is checked as one session, since its blocks build on each other.
	tutorial = "docs/tutorial.md"
)

// block is a fenced block of code.
type block struct {
	page, language, text string
	line                 int
	// lead is the paragraph before it, or "" if that is another block.
	lead string
}

func (b block) String() string { return fmt.Sprintf("%s:%d", b.page, b.line) }

var (
	nameInLead    = regexp.MustCompile("`([\\w/-]+\\.\\w+)`(?:, run by `[^`]+`)?:$")
	nameInComment = regexp.MustCompile(`\A(?://|#) ([\w/-]+\.\w+)\n`)
)

// file is the name that the page gives the block, or "".
func (b block) file() string {
	if match := nameInComment.FindStringSubmatch(b.text); match != nil {
		return match[1]
	}
	if match := nameInLead.FindStringSubmatch(b.lead); match != nil {
		return match[1]
	}
	return ""
}

func parseBlocks(page, text string) (blocks []block) {
	previous := 0
	for _, span := range fenced.FindAllStringIndex(text, -1) {
		opening, body, _ := strings.Cut(text[span[0]:span[1]], "\n")
		indent, language, _ := strings.Cut(opening, "```")
		paragraphs := strings.Split(strings.TrimSpace(text[previous:span[0]]), "\n\n")
		blocks = append(blocks, block{
			page: page, language: language, line: 1 + strings.Count(text[:span[0]], "\n"), lead: paragraphs[len(paragraphs)-1],
			text: strings.TrimSuffix(strings.ReplaceAll("\n"+body, "\n"+indent, "\n")[1:], "```"),
		})
		previous = span[1]
	}
	return blocks
}

// pages gives the text of every Markdown file, by its path.
func pages(t *testing.T, tree fs.FS) map[string]string {
	t.Helper()
	texts := map[string]string{}
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (entry.Name()[0] == '.' || entry.Name() == "node_modules" || name == "dist"):
			return fs.SkipDir
		case path.Ext(name) != ".md":
			return nil
		}
		text, err := fs.ReadFile(tree, name)
		texts[name] = string(text)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return texts
}

func blocksOf(t *testing.T, page string) []block {
	t.Helper()
	text, err := os.ReadFile(path.Join(repository, page))
	if err != nil {
		t.Fatal(err)
	}
	return parseBlocks(page, string(text))
}

// eachBlock runs a check on each block in these languages outside the tutorial, and fails if there is none.
func eachBlock(t *testing.T, check func(*testing.T, block), languages ...string) {
	t.Helper()
	found := false
	for page, text := range pages(t, os.DirFS(repository)) {
		for _, b := range parseBlocks(page, text) {
			if page != tutorial && slices.Contains(languages, b.language) {
				found = true
				t.Run(b.String(), func(t *testing.T) {
					t.Parallel()
					check(t, b)
				})
			}
		}
	}
	if !found {
		t.Errorf("no page has a block of %v", languages)
	}
}

func TestNoBlockEscapesItsCheckByItsLabel(t *testing.T) {
	checked := []string{"console", "sh", "yaml", "json"}
	shownOnly := []string{"", "text", "csv", "gitignore", "html", "ini", "mermaid"}
	for page, text := range pages(t, os.DirFS(repository)) {
		for _, b := range parseBlocks(page, text) {
			if _, isCode := languages[b.language]; !isCode && !slices.Contains(checked, b.language) && !slices.Contains(shownOnly, b.language) {
				t.Errorf("%s: nothing checks a block of %q", b, b.language)
			}
		}
	}
}

func TestBlocksAreFoundWithTheirNames(t *testing.T) {
	var got []string
	for _, b := range parseBlocks("a.md", "Intro.\n\nSave `a.py`:\n\n```python\none\n```\n\n```js\n// b.js\n```\n1. Step\n   ```sh\n   two\n     three\n   ```\n") {
		got = append(got, fmt.Sprintf("%s %s %s %q", b, b.language, b.file(), b.text))
	}
	if want := []string{`a.md:5 python a.py "one\n"`, `a.md:9 js b.js "// b.js\n"`, `a.md:13 sh  "two\n  three\n"`}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
