package pipe

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// searchTools exit with status 1 when nothing matched.
var searchTools = []string{"grep", "egrep", "fgrep", "ggrep", "zgrep", "rg"}

// wrappers run the command that follows their own arguments, and pass its status on.
var wrappers = []string{"command", "env", "exec", "nice", "stdbuf", "time", "timeout", "busybox"}

// wrapperArgument is an option, a number or an assignment.
var wrapperArgument = regexp.MustCompile(`^(-|\d|\w+=)`)

// expansion stands for a part of a word that is only known when the command runs.
const expansion = "\x00"

// commandOf returns the base name of the program that a call runs in the end, and its arguments.
func commandOf(call *syntax.CallExpr) (name string, args []string) {
	for _, word := range call.Args {
		args = append(args, textOf(word.Parts))
	}
	for len(args) > 0 {
		if name, args = path.Base(args[0]), args[1:]; !slices.Contains(wrappers, name) {
			break
		}
		for len(args) > 0 && wrapperArgument.MatchString(args[0]) {
			args = args[1:]
		}
	}
	return name, args
}

// textOf removes a word's quotes.
func textOf(parts []syntax.WordPart) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(strings.ReplaceAll(part.Value, `\`, ""))
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			text.WriteString(textOf(part.Parts))
		default:
			text.WriteString(expansion)
		}
	}
	return text.String()
}
