package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

//go:generate go run ./generate ../../..

// referenceMark precedes the generated end of the configuration page.
const referenceMark = "<!-- The rest of this page is written by `go generate ./daemon/internal/config`. -->\n"

var sections = []struct {
	scope Scope
	title string
}{
	{ComponentScope, "Keys for a topology or one component"},
	{TopologyScope, "Keys for a whole topology"},
	{DaemonScope, "Keys for the daemons"},
}

// Generated returns what the files that come from the declarations should hold, by their paths under root.
func Generated(root string) (map[string][]byte, error) {
	page := filepath.Join(root, "docs", "configuration.md")
	text, err := os.ReadFile(page)
	if err != nil {
		return nil, err
	}
	written, _, found := bytes.Cut(text, []byte(referenceMark))
	if !found {
		return nil, errors.New(page + " lacks the line " + referenceMark)
	}
	return map[string][]byte{
		page: []byte(string(written) + referenceMark + referenceTables()),
		filepath.Join(root, "conf", "defaults.yaml"): []byte(defaultsYAML()),
	}, nil
}

func declaredIn(scope Scope) []*declaration {
	var found []*declaration
	for _, name := range declaredNames() {
		if registry[name].scope == scope {
			found = append(found, registry[name])
		}
	}
	return found
}

func (d *declaration) defaultText() string {
	text, _ := json.Marshal(d.fallback)
	return strings.ReplaceAll(string(text), ",", ", ")
}

func referenceTables() string {
	var text []byte
	for _, section := range sections {
		text = fmt.Appendf(text, "\n## %s\n\n| Key | Takes | Default | Meaning |\n|---|---|---|---|\n", section.title)
		for _, d := range declaredIn(section.scope) {
			fallback := "`" + d.defaultText() + "`"
			if d.fallback == nil {
				fallback = "unset"
			}
			text = fmt.Appendf(text, "| `%s` | %s | %s | %s |\n", d.name, d.typeName(d.goType), fallback, strings.ReplaceAll(d.help, "|", `\|`))
		}
	}
	return string(text)
}

func defaultsYAML() string {
	text := []byte("# Rainband's defaults, for reference: the binary does not read this file. Override a key in storm.yaml.\n" +
		"# Written by `go generate ./daemon/internal/config`.\n")
	for _, section := range sections {
		text = fmt.Appendf(text, "\n### %s\n", section.title)
		for _, d := range declaredIn(section.scope) {
			text = fmt.Appendf(text, "\n# %s\n%s: %s\n", d.help, d.name, d.defaultText())
		}
	}
	return string(text)
}
