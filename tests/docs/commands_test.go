package docs

import (
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"rainband/tests/testkit"
)

// calls lists the simple commands of a script, at any depth. A word that needs a shell to expand becomes "WORD".
func calls(script string) (found [][]string, err error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil, err
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			var words []string
			for _, word := range call.Args {
				text, err := expand.Literal(&expand.Config{NoUnset: true}, word)
				if err != nil {
					text = "WORD"
				}
				words = append(words, text)
			}
			found = append(found, words)
		}
		return true
	})
	return found, nil
}

var placeholder = regexp.MustCompile(`^([A-Z]+|…)$`)

// refusal is what the binary has against a command line. With --help it parses the line, and runs nothing.
func refusal(project *testkit.Project, args []string) string {
	if len(args) == 0 || placeholder.MatchString(args[0]) {
		return ""
	}
	result := project.Run(slices.Concat(args[:1], []string{"--help"}, args[1:])...)
	if result.Status == 0 {
		return ""
	}
	return fmt.Sprintf("`rainband %s`: %s", strings.Join(args, " "), result.Stderr)
}

// unknownTargets lists what a make command line asks for and the Makefile lacks.
func unknownTargets(makefile string, args []string) (unknown []string) {
	for i, arg := range args {
		name, _, isVariable := strings.Cut(arg, "=")
		pattern := `(?m)^` + regexp.QuoteMeta(name) + `:`
		if isVariable {
			pattern = `\$[({](or \$\()?` + regexp.QuoteMeta(name) + `\b`
		}
		if arg[0] != '-' && (i == 0 || args[i-1] != "-C") && !regexp.MustCompile(pattern).MatchString(makefile) {
			unknown = append(unknown, "the Makefile has no "+name)
		}
	}
	return unknown
}

// mistakesIn checks a script's uses of rainband and make.
func mistakesIn(t *testing.T, project *testkit.Project, script string) (mistakes []string) {
	t.Helper()
	found, err := calls(script)
	if err != nil {
		return []string{fmt.Sprintf("%s: %v", script, err)}
	}
	for _, words := range found {
		switch path.Base(words[0]) {
		case "rainband":
			if why := refusal(project, words[1:]); why != "" {
				mistakes = append(mistakes, why)
			}
		case "make":
			makefile, err := os.ReadFile(testkit.Path("Makefile"))
			if err != nil {
				t.Fatal(err)
			}
			mistakes = append(mistakes, unknownTargets(string(makefile), words[1:])...)
		}
	}
	return mistakes
}

func TestCommandsInBlocksExist(t *testing.T) {
	t.Parallel()
	eachBlock(t, func(t *testing.T, b block) {
		for _, mistake := range mistakesIn(t, testkit.NewProject(t, nil), b.text) {
			t.Error(mistake)
		}
	}, "sh")
}

var (
	commandSpan = regexp.MustCompile("^`((?:bin/)?rainband|make) [^`]+`$")
	// inUsage matches what a usage line has and a shell cannot parse.
	inUsage = regexp.MustCompile(`[][]|\.\.\.`)
	// lacksValue matches the complaints about a sentence that leaves a flag's value out, or names it in capitals.
	lacksValue = regexp.MustCompile(`flag needs an argument|invalid argument "[A-Z]+"`)
)

func TestCommandsInSentencesExist(t *testing.T) {
	t.Parallel()
	project, checked := testkit.NewProject(t, nil), map[string]bool{}
	for page, text := range pages(t, os.DirFS(repository)) {
		for _, span := range codeSpan.FindAllString(prose(text), -1) {
			if checked[span] || !commandSpan.MatchString(span) || page == "docs/commands.md" { // which is generated
				continue
			}
			checked[span] = true
			script := strings.ReplaceAll(inUsage.ReplaceAllString(strings.Trim(span, "`"), ""), `\|`, "|")
			for _, mistake := range slices.DeleteFunc(mistakesIn(t, project, script), lacksValue.MatchString) {
				t.Errorf("%s: %s", page, mistake)
			}
		}
	}
	if len(checked) == 0 {
		t.Error("no sentence names a command")
	}
}

func TestWrongCommandsAreFound(t *testing.T) {
	t.Parallel()
	project := testkit.NewProject(t, nil)
	for script, want := range map[string]string{
		"bin/rainband runn":                  `unknown command "runn"`,
		`echo "$(A=1 rainband ui --tokn)"`:   "unknown flag: --tokn",
		"rainband run --for soon | cat":      `invalid argument "soon"`,
		"make -C folder instal":              "has no instal",
		"make install PREFIXX=/tmp/anywhere": "has no PREFIXX",
	} {
		if got := mistakesIn(t, project, script); len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("%s gave %q, want %q", script, got, want)
		}
	}
}
