package pipe

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// fileReader returns the text of a file, or "" if it cannot be read.
type fileReader func(path string) string

var (
	crossLineTools = []string{"sort", "uniq", "wc", "head", "tail", "tac", "nl", "shuf", "column", "datamash", "tsort"}

	grepAcrossLines = regexp.MustCompile(`^(-[EFGPHhiovwxas]*[cmnABC]|--(count|max-count|line-number|(after-|before-)?context)\b)`)
	// crossLineOptions are the arguments with which a tool counts lines or looks at their neighbours.
	crossLineOptions = map[string]*regexp.Regexp{
		"grep": grepAcrossLines, "egrep": grepAcrossLines, "fgrep": grepAcrossLines,
		"jq":    regexp.MustCompile(`^(-[a-zA-Z]*s[a-zA-Z]*|--slurp)$`),
		"paste": regexp.MustCompile(`^(-s|--serial)`),
		"cat":   regexp.MustCompile(`^(-[a-zA-Z]*[nbs]|--number)`),
		"sed":   regexp.MustCompile(`^(\d+|\$)\s*[,~!{=a-z]`),
	}

	awkStrings     = regexp.MustCompile(`"(\\.|[^"\\\n])*"`)
	awkAcrossLines = regexp.MustCompile(`(?:^|[^\w/])(?:(END)\s*\{|(F?NR)(?:[^\w/]|$))|(!\s*\w+\[[^\]]*\]\+\+)`)
)

// findCrossLine names the first command whose output depends on more than one line of the bolt's input.
func findCrossLine(file *syntax.File, read fileReader) (culprit string) {
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.WhileClause:
			if readsLines(node) {
				return false
			}
		case *syntax.Stmt:
			if slices.ContainsFunc(node.Redirs, replacesStdin) {
				return false
			}
		case *syntax.CallExpr:
			if culprit == "" {
				culprit = crossLineCall(node, read)
			}
		}
		return culprit == ""
	})
	return culprit
}

// readsLines recognises `while read`, whose body sees one line at a time.
func readsLines(loop *syntax.WhileClause) bool {
	return slices.ContainsFunc(loop.Cond, func(condition *syntax.Stmt) bool {
		return contains(condition, func(call *syntax.CallExpr) bool { return len(call.Args) > 0 && call.Args[0].Lit() == "read" })
	})
}

func replacesStdin(redirect *syntax.Redirect) bool {
	return redirect.N == nil && redirect.Op == syntax.RdrIn && redirect.Word.Lit() != "" && redirect.Word.Lit() != "/dev/stdin"
}

func crossLineCall(call *syntax.CallExpr, read fileReader) string {
	name, args := commandOf(call)
	switch name {
	case "awk", "gawk", "mawk", "nawk":
		return crossLineAwk(args, read)
	case "sh", "bash":
		if len(args) > 1 && args[0] == "-c" {
			if inner, err := parseBash(args[1]); err == nil {
				return findCrossLine(inner, read)
			}
		}
	}
	if slices.Contains(crossLineTools, name) {
		return "`" + name + "`"
	}
	if option := crossLineOptions[name]; option != nil {
		if at := slices.IndexFunc(args, option.MatchString); at >= 0 {
			return "`" + name + " " + strings.ReplaceAll(args[at], expansion, "…") + "`"
		}
	}
	return ""
}

func crossLineAwk(args []string, read fileReader) string {
	for i, program := range args {
		if i > 0 && args[i-1] == "-f" && read != nil {
			program = read(program)
		}
		if match := awkAcrossLines.FindStringSubmatch(awkStrings.ReplaceAllString(program, `""`)); match != nil {
			return "awk's `" + strings.Join(match[1:], "") + "`"
		}
	}
	return ""
}
