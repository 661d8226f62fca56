package cli

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"rainband/daemon/internal/nimbus/files"
	"rainband/daemon/internal/topology"
	"rainband/multilang/component"
)

var updateTables = flag.Bool("update", false, "rewrite the option tables under docs/")

func tableName(builtin component.Builtin) string {
	if builtin.NewSpout != nil {
		return "spout " + builtin.Name
	}
	return "bolt " + builtin.Name
}

func optionTable(builtin component.Builtin) string {
	rows := []string{"| Option | Type | Default | Meaning |", "|---|---|---|---|"}
	for _, option := range builtin.Options {
		kind, preset := string(option.Type), ""
		if option.OneOf != nil {
			kind = "`" + strings.Join(option.OneOf, "`, `") + "`"
		} else if strings.HasSuffix(kind, "path") {
			kind = "path"
		}
		if option.Required {
			preset = "required"
		} else if option.Default != nil && option.Default != "" {
			preset = fmt.Sprintf("`%v`", option.Default)
		}
		rows = append(rows, fmt.Sprintf("| `%s` | %s | %s | %s |", option.Name, kind, preset, strings.ReplaceAll(option.Help, "|", `\|`)))
	}
	return strings.Join(rows, "\n") + "\n"
}

func TestOptionTablesMatchTheDeclarations(t *testing.T) {
	tables, shown := map[string]string{}, map[string]bool{}
	for _, builtin := range builtins() {
		if len(builtin.Options) > 0 {
			tables[tableName(builtin)] = optionTable(builtin)
		}
	}
	marked := regexp.MustCompile(`(?s)<!-- options (\w+ \w+) -->\n.*?<!-- end -->`)
	pages, _ := filepath.Glob("../../../docs/*.md")
	for _, page := range pages {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		fresh := marked.ReplaceAllStringFunc(string(text), func(block string) string {
			name := marked.FindStringSubmatch(block)[1]
			shown[name] = true
			return "<!-- options " + name + " -->\n" + tables[name] + "<!-- end -->"
		})
		if fresh != string(text) && (!*updateTables || os.WriteFile(page, []byte(fresh), 0o600) != nil) {
			t.Errorf("%s is out of date; run: go test ./daemon/internal/cli -run TestOptionTables -update", filepath.Base(page))
		}
	}
	for name := range tables {
		if !shown[name] {
			t.Errorf("no page has the lines <!-- options %s --> and <!-- end -->", name)
		}
	}
}

func TestWhatListensOrSpoolsStaysOnItsMachine(t *testing.T) {
	version, err := files.Fit(&topology.Topology{Components: []*topology.Component{
		{ID: "lines", Role: topology.Spout, Use: "socket"}, {ID: "posts", Role: topology.Spout, Use: "http"},
		{ID: "push", Role: topology.Bolt, Use: "sse"}, {ID: "send", Role: topology.Bolt, Use: "http"},
	}}, builtins(), files.Folder{})
	if err != nil || len(version.Sticky) != 3 || version.Sticky["send"] != "" {
		t.Errorf("pinned are %v: %v", version.Sticky, err)
	}
}
