package pipe

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"rainband/multilang/component"
	"rainband/multilang/process"
)

// searchChangers can make a later command exist, so nothing after them is checked.
var searchChangers = []string{"cd", "pushd", "source", ".", "eval", "alias", "chmod"}

// programs lists the commands that the script names outright and runs unconditionally.
func (s *script) programs() []string {
	var names, functions []string
	certain := true
	syntax.Walk(s.file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.FuncDecl:
			if node.Name != nil {
				functions = append(functions, node.Name.Value)
			}
		case *syntax.Assign:
			certain = certain && !setsPath(node)
		case *syntax.IfClause, *syntax.CaseClause:
			certain = false
		case *syntax.BinaryCmd:
			certain = certain && node.Op != syntax.OrStmt
		case *syntax.CallExpr:
			if len(node.Args) > 0 && certain && !slices.ContainsFunc(node.Assigns, setsPath) {
				name := textOf(node.Args[0].Parts)
				certain = !slices.Contains(searchChangers, name)
				names = append(names, name)
			}
		}
		return true
	})
	return slices.DeleteFunc(names, func(name string) bool {
		return slices.Contains(functions, name) || strings.ContainsAny(name, expansion+"~*?{")
	})
}

func setsPath(assign *syntax.Assign) bool { return assign.Name != nil && assign.Name.Value == "PATH" }

// findPrograms fails if one is missing, before any record can be blamed for that.
func (s *script) findPrograms(ctx context.Context, task *component.Task) error {
	const listOutsiders = `for name; do case $(type -t -- "$name") in file | "") printf '%s\n' "$name" ;; esac; done`
	bash, err := process.Start(ctx, process.Spec{
		Argv: append(bashArgv(listOutsiders), s.programs()...), Dir: task.Dir, Env: task.Env, Log: task.Log,
	})
	if err != nil {
		return err
	}
	defer func() { _ = bash.Kill() }()
	outsiders, err := io.ReadAll(bash.Stdout)
	if err != nil {
		return err
	}
	for name := range strings.Lines(string(outsiders)) {
		if _, err := process.LookPath(strings.TrimSuffix(name, "\n"), task.Dir, task.Env); err != nil {
			return fmt.Errorf("cannot run `%s`: %w", s.command, err)
		}
	}
	return nil
}

// bashArgv has --norc because bash reads ~/.bashrc even for -c when it believes that sshd started it.
func bashArgv(source string) []string { return []string{"bash", "--norc", "-c", source, "pipe"} }
