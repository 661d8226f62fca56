package pipe

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"mvdan.cc/sh/v3/syntax"
)

// prelude defines the call that follows each pipeline. It reports the statuses, and keeps $? as it was.
// Descriptor 3 is moved out of the way of the user's own redirections.
const prelude = `exec 97>&3 3>&-; __rainband_note() { echo "$@" >&97; return "$2"; }; `

// brokenPipe is the status of a stage whose reader had seen enough, as `head` does.
const brokenPipe = 128 + int(syscall.SIGPIPE)

// script is a command, and a copy of it that reports the status of every stage. Bash's own
// `pipefail` could not tell grep's "no match" from a failure.
type script struct {
	command   string
	file      *syntax.File
	noted     string
	pipelines [][]stage
}

type stage struct {
	text string
	// searches says that status 1 means "no match".
	searches bool
}

func parseScript(command string) (*script, error) {
	file, err := parseBash(command)
	if err != nil {
		return nil, fmt.Errorf("bash cannot read the command: %w", err)
	}
	source := command
	if contains(file, func(s *syntax.ProcSubst) bool { return s.Op == syntax.CmdOut }) {
		// Bash does not wait for `>(…)`, but cat waits for all who hold descriptor 96.
		source = "{ { " + command + "\n\n} 96>&1 >&95 | cat; } 95>&1"
	}
	noted, err := parseBash(source)
	if err != nil {
		return nil, fmt.Errorf("bash cannot read the command: %w", err)
	}
	parsed := &script{command: command, file: file}
	parsed.noteList(noted.Stmts)
	parsed.noted = prelude + printBash(noted) + "\nexit 0"
	return parsed, nil
}

func parseBash(source string) (*syntax.File, error) {
	return syntax.NewParser(syntax.Variant(syntax.LangBash)).Parse(strings.NewReader(source), "")
}

func printBash(node syntax.Node) string {
	var text strings.Builder
	_ = syntax.NewPrinter().Print(&text, node) // fails only if its writer does
	return text.String()
}

func (s *script) noteList(list []*syntax.Stmt) {
	for i, statement := range list {
		s.note(statement, i == len(list)-1)
	}
}

// note rewrites a statement so that it reports every status that the command does not test itself.
// The left of `&&` counts only in the last statement of a list, whose status it may become.
func (s *script) note(statement *syntax.Stmt, last bool) {
	if statement.Background || statement.Coprocess {
		return
	}
	if list, ok := statement.Cmd.(*syntax.BinaryCmd); ok && !isPipe(list) {
		if list.Op == syntax.AndStmt && last {
			s.note(list.X, last)
		}
		s.note(list.Y, last)
		return
	}
	members, statuses := stagesOf(statement), `"${PIPESTATUS[@]}"`
	if statement.Negated {
		members, statuses = []*syntax.Stmt{statement}, "$?"
	}
	stages := make([]stage, len(members))
	for i, member := range members {
		stages[i] = stage{text: printBash(member), searches: endsInSearch(member)}
		if !statement.Negated {
			s.noteList(groupOf(member))
		}
	}
	report, _ := parseBash(fmt.Sprintf("__rainband_note %d $? %s", len(s.pipelines), statuses))
	s.pipelines = append(s.pipelines, stages)
	original := *statement
	*statement = syntax.Stmt{Position: original.Position, Cmd: &syntax.Block{Stmts: []*syntax.Stmt{&original, report.Stmts[0]}}}
}

func isPipe(command *syntax.BinaryCmd) bool {
	return command.Op == syntax.Pipe || command.Op == syntax.PipeAll
}

func stagesOf(statement *syntax.Stmt) []*syntax.Stmt {
	switch command := statement.Cmd.(type) {
	case *syntax.BinaryCmd:
		if isPipe(command) {
			return append(stagesOf(command.X), stagesOf(command.Y)...)
		}
	case *syntax.TimeClause:
		if command.Stmt != nil {
			return stagesOf(command.Stmt)
		}
	}
	return []*syntax.Stmt{statement}
}

// groupOf returns what is inside `{ … }` or `( … )`.
func groupOf(statement *syntax.Stmt) []*syntax.Stmt {
	switch command := statement.Cmd.(type) {
	case *syntax.Block:
		return command.Stmts
	case *syntax.Subshell:
		return command.Stmts
	}
	return nil
}

// endsInSearch reports whether a statement's status is that of grep or a relative.
func endsInSearch(statement *syntax.Stmt) bool {
	body := groupOf(statement)
	switch command := statement.Cmd.(type) {
	case *syntax.CallExpr:
		name, _ := commandOf(command)
		return slices.Contains(searchTools, name)
	case *syntax.BinaryCmd:
		return endsInSearch(command.Y)
	case *syntax.WhileClause:
		body = command.Do
	case *syntax.ForClause:
		body = command.Do
	}
	return len(body) > 0 && endsInSearch(body[len(body)-1])
}

// judge reads the reports of one run, and returns its first failure.
func (s *script) judge(reports string) error {
	for report := range strings.Lines(reports) {
		words := strings.Fields(report)
		index, err := strconv.Atoi(strings.Join(words[:min(len(words), 1)], ""))
		if err != nil || uint(index) >= uint(len(s.pipelines)) || len(words) != 2+len(s.pipelines[index]) {
			return fmt.Errorf("cannot read the statuses of `%s` from %q", s.command, report)
		}
		for i, member := range s.pipelines[index] {
			status, _ := strconv.Atoi(words[2+i])
			if status != 0 && status != brokenPipe && (status != 1 || !member.searches) {
				return fmt.Errorf("`%s` exited with status %d", member.text, status)
			}
		}
	}
	return nil
}

// contains reports whether a tree has a node of some type that passes a test.
func contains[Node syntax.Node](tree syntax.Node, test func(Node) bool) (found bool) {
	syntax.Walk(tree, func(node syntax.Node) bool {
		typed, ok := node.(Node)
		found = found || ok && test(typed)
		return !found
	})
	return found
}
