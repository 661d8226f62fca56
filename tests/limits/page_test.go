package limits

import (
	"errors"
	"flag"
	"fmt"
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/dustin/go-humanize"

	"rainband/tests/testkit"
)

var update = flag.Bool("update", false, "rewrite the marked values of docs/limits.md")

// markedValue gives a unit and a source: key:NAME for a setting's default, or PACKAGE.NAME for a constant.
var markedValue = regexp.MustCompile(`<!--(bytes|count|time) (\S+?)-->(.*?)<!---->`)

func TestLimitsPage(t *testing.T) {
	path := testkit.Path("docs", "limits.md")
	page, err := os.ReadFile(path)
	if err != nil || !markedValue.Match(page) {
		t.Fatal("the page has no marked values: ", err)
	}
	declared := sources{}
	rewritten := markedValue.ReplaceAllStringFunc(string(page), func(marked string) string {
		match := markedValue.FindStringSubmatch(marked)
		value, err := declared.value(match[2])
		if err != nil {
			t.Fatalf("docs/limits.md names %s: %v", match[2], err)
		}
		want := spell(match[1], value)
		if match[3] != want && !*update {
			t.Errorf("docs/limits.md says %s for %s, which is %s; run this test with -update", match[3], match[2], want)
		}
		return fmt.Sprintf("<!--%s %s-->%s<!---->", match[1], match[2], want)
	})
	if *update {
		if err := os.WriteFile(path, []byte(rewritten), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

// spell uses the largest unit that divides the value.
func spell(kind string, value int64) string {
	type unit struct {
		size int64
		name string
	}
	for _, u := range map[string][]unit{
		"bytes": {{1 << 30, "GiB"}, {1 << 20, "MiB"}, {1 << 10, "KiB"}, {1, "bytes"}},
		"time":  {{int64(24 * time.Hour), "days"}, {int64(time.Minute), "min"}, {int64(time.Second), "s"}, {int64(time.Millisecond), "ms"}},
	}[kind] {
		if value%u.size == 0 {
			return humanize.Comma(value/u.size) + " " + u.name
		}
	}
	return humanize.Comma(value)
}

// sources reads declarations from the source, since most limits are private to their packages.
type sources map[string]*types.Package

func (s sources) value(source string) (int64, error) {
	if key, isKey := strings.CutPrefix(source, "key:"); isKey {
		defaults, err := os.ReadFile(testkit.Path("conf", "defaults.yaml"))
		_, rest, _ := strings.Cut(string(defaults), "\n"+key+": ")
		text, _, _ := strings.Cut(rest, "\n")
		value, parseErr := strconv.ParseInt(text, 10, 64)
		return value, errors.Join(err, parseErr)
	}
	dir, name, _ := strings.Cut(source, ".")
	if _, err := os.Stat(testkit.Path("daemon", "internal", dir)); err == nil {
		dir = "daemon/internal/" + dir
	}
	declaring, err := s.Import("rainband/" + dir)
	if err != nil {
		return 0, err
	}
	if declared, isConstant := declaring.Scope().Lookup(name).(*types.Const); isConstant {
		if value, exact := constant.Int64Val(constant.ToInt(declared.Val())); exact {
			return value, nil
		}
	}
	return 0, errors.New("there is no such whole constant")
}

// durations stands in for package time, the only foreign one that a limit uses.
const durations = "package time; const (Millisecond = 1e6; Second = 1e9; Minute = 60 * Second; Hour = 60 * Minute)"

// Import passes over the errors that come of leaving other packages out.
func (s sources) Import(path string) (*types.Package, error) {
	if s[path] != nil {
		return s[path], nil
	}
	texts := map[string]any{}
	if dir, isOurs := strings.CutPrefix(path, "rainband/"); isOurs {
		names, _ := filepath.Glob(testkit.Path(dir, "*.go"))
		for _, name := range names {
			if !strings.HasSuffix(name, "_test.go") {
				texts[name] = nil
			}
		}
	} else if path == "time" {
		texts["time.go"] = durations
	}
	if len(texts) == 0 {
		return nil, errors.New("there is no such package")
	}
	positions := token.NewFileSet()
	var files []*ast.File
	for name, text := range texts {
		file, err := parser.ParseFile(positions, name, text, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	s[path], _ = (&types.Config{Importer: s, IgnoreFuncBodies: true, Error: func(error) {}}).Check(path, positions, files, nil)
	return s[path], nil
}
