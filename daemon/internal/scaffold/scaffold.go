// Package scaffold makes new projects, and adds files to existing ones without losing any.
package scaffold

import (
	"cmp"
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

// templates has a folder for each language and one for all. A file ending in .tmpl is filled in, and loses
// that ending, which also hides Go files from the compiler.
//
//go:embed templates/*/*.*
var templates embed.FS

// Language says how a project's components and test are run.
type Language struct {
	Split, Count, Test string
}

var languages = map[string]Language{
	"python": {"python3 split.py", "python3 count.py", "python3 -m unittest"},
	"node":   {"node split.js", "node count.js", "node --test"},
	"ruby":   {"ruby split.rb", "ruby count.rb", "ruby bolts_test.rb"},
	"bash":   {"bash split.sh", "bash count.sh", "bash test.sh"},
	"go":     {"go run . split", "go run . count", "go test"},
}

// Languages lists those that a project can be started in.
func Languages() []string { return slices.Sorted(maps.Keys(languages)) }

// Files is the content of files, by relative path.
type Files map[string][]byte

// Project is a word count with a test.
type Project struct {
	Language
	Name  string
	Files Files
}

var notInName = regexp.MustCompile(`[^A-Za-z0-9_]+`)

// New makes a project in a language. Its topology is named after folder, as nearly as a name allows.
func New(language, folder string) (Project, error) {
	commands, known := languages[language]
	if !known {
		return Project{}, fmt.Errorf("no language %q: choose one of %s", language, strings.Join(Languages(), ", "))
	}
	name := strings.Trim(notInName.ReplaceAllString(folder, "-"), "-_")
	project := Project{Language: commands, Name: cmp.Or(name[:min(len(name), 60)], "wordcount"), Files: Files{}}
	for _, dir := range []string{"common", language} {
		sources, err := fs.Glob(templates, "templates/"+dir+"/*")
		if err != nil {
			return Project{}, err
		}
		for _, source := range sources {
			if err := project.add(source); err != nil {
				return Project{}, err
			}
		}
	}
	return project, nil
}

func (p Project) add(source string) error {
	text, err := templates.ReadFile(source)
	name, isTemplate := strings.CutSuffix(path.Base(source), ".tmpl")
	if isTemplate {
		// Not text/template: it finds methods by name, so the linker would have to keep every one in the binary.
		filler := strings.NewReplacer("{{.Name}}", p.Name, "{{.Split}}", p.Split, "{{.Count}}", p.Count, "{{.Test}}", p.Test)
		text = []byte(filler.Replace(string(text)))
	}
	p.Files[name] = text
	return err
}
