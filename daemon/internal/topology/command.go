package topology

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"rainband/daemon/internal/yamlfile"
)

const (
	// maxCommandBytes is below what Linux allows in one argument.
	maxCommandBytes = 64 << 10
	// maxCommandDepth keeps the cost of checking a command linear. A stage of a pipeline takes two levels.
	maxCommandDepth = 256
)

// command reads `run`, which is an argv list or a string that is split as a shell would split it.
func (l *loader) command(d *draft) {
	node := d.node.Get("run")
	switch {
	case node.Kind == yamlfile.Scalar:
		d.Run = l.splitCommand(d, node)
	case node.Kind == yamlfile.Map:
		l.Errorf(node.Place, "%s: run must be a command or a list, not a map; put it in quotes", d)
	case len(node.Items) == 0:
		l.Errorf(node.Place, "%s has an empty command", d)
	default:
		d.Run = l.Texts(node, "run")
	}
	switch {
	case len(d.Run) == 0:
	case d.Run[0] == "" || strings.ContainsRune(strings.Join(d.Run, ""), 0):
		l.Errorf(node.Place, "%s: a command needs a program's name, and cannot hold a NUL character", d)
	default:
		l.checkProgram(d, node.Place, d.Run[0])
		l.checkScript(d, node.Place, d.Run)
	}
}

func (l *loader) parseShell(d *draft, node *yamlfile.Node) (*syntax.File, bool) {
	if len(node.Text) > maxCommandBytes {
		l.Errorf(node.Place, "%s: the command is longer than the limit of %d KiB; put it in a script", d, maxCommandBytes>>10)
		return nil, false
	}
	script, err := syntax.NewParser().Parse(strings.NewReader(node.Text), "")
	switch {
	case err != nil && node.Comment != "":
		l.Errorf(node.Place, "%s: YAML reads %q as a comment, which cuts the command short; put the whole value in quotes", d, node.Comment)
	case err != nil:
		l.Errorf(node.Place, "%s: the command is not valid shell, at %v", d, err)
	case len(script.Stmts) == 0:
		l.Errorf(node.Place, "%s has an empty command", d)
	case depthOf(script) > maxCommandDepth:
		l.Errorf(node.Place, "%s: the command's syntax is nested more than %d deep; put it in a script", d, maxCommandDepth)
	default:
		return script, true
	}
	return nil, false
}

func depthOf(script *syntax.File) int {
	depth, deepest := 0, 0
	syntax.Walk(script, func(node syntax.Node) bool {
		if node == nil {
			depth--
		} else {
			depth++
		}
		deepest = max(deepest, depth)
		return true
	})
	return deepest
}

func (l *loader) splitCommand(d *draft, node *yamlfile.Node) []string {
	script, ok := l.parseShell(d, node)
	if !ok {
		return nil
	}
	const useShell = `write run: [sh, -c, "..."], or use pipe for a filter of lines`
	first := script.Stmts[0]
	call, simple := first.Cmd.(*syntax.CallExpr)
	switch {
	case !simple || len(script.Stmts) > 1 || len(first.Redirs) > 0 || first.Background || first.Negated:
		l.Errorf(node.Place, "%s: run starts one program without a shell, so |, &&, ; and > do not work; %s", d, useShell)
	case len(call.Assigns) > 0:
		l.Errorf(node.Place, "%s: run starts a program without a shell; set %s under env", d, call.Assigns[0].Name.Value)
	default:
		if argv := literalWords(call.Args); len(argv) == len(call.Args) {
			return argv
		}
		l.Errorf(node.Place, "%s: run has no shell to expand $, ~, * or `; put such text in single quotes, "+
			"pass values through env, or %s", d, useShell)
	}
	return nil
}

// literalWords returns the leading words whose text does not depend on a shell's expansions.
func literalWords(words []*syntax.Word) []string {
	var texts []string
	for _, word := range words {
		if !isLiteral(word) {
			break
		}
		fields, err := expand.Fields(&expand.Config{}, word)
		if err != nil || len(fields) != 1 {
			break
		}
		texts = append(texts, fields[0])
	}
	return texts
}

// expanded matches unquoted text that a shell replaces with file names or a home folder, or multiplies.
var expanded = regexp.MustCompile(`^~|(^|[^\\])([*?]|\{.*(,|\.\.))`)

func isLiteral(word *syntax.Word) bool {
	for _, part := range word.Parts {
		switch part := part.(type) {
		case *syntax.SglQuoted:
		case *syntax.Lit:
			if expanded.MatchString(part.Value) {
				return false
			}
		case *syntax.DblQuoted:
			if slices.ContainsFunc(part.Parts, func(inner syntax.WordPart) bool { _, plain := inner.(*syntax.Lit); return !plain }) {
				return false
			}
		default:
			return false
		}
	}
	return true
}

// checkPipeScripts looks for the scripts of a plain pipeline. In anything longer, an earlier command may
// make the file or change the folder.
func (l *loader) checkPipeScripts(d *draft, at yamlfile.Place, script *syntax.File) {
	for stages := slices.Clone(script.Stmts[:1]); len(stages) > 0; stages = stages[1:] {
		switch command := stages[0].Cmd.(type) {
		case *syntax.BinaryCmd:
			if command.Op == syntax.Pipe {
				stages = append(stages, command.X, command.Y)
			}
		case *syntax.CallExpr:
			if argv := literalWords(command.Args); len(argv) > 0 {
				if strings.Contains(argv[0], "/") {
					l.checkProgram(d, at, argv[0])
				}
				l.checkScript(d, at, argv)
			}
		}
	}
}

// checkProgram checks the first word of a command. One from outside the folder gets only a note, since
// it may be installed where the task runs.
func (l *loader) checkProgram(d *draft, at yamlfile.Place, program string) {
	if strings.Contains(program, "/") && !filepath.IsAbs(program) {
		if info := l.requireFile(d, at, program); info != nil && info.Mode()&0o111 == 0 {
			l.Errorf(at, "%s: %s is not executable; run chmod +x on it, or name its interpreter first", d, program)
		}
		return
	}
	if _, err := exec.LookPath(program); err == nil || d.Env["PATH"] != "" {
		return
	}
	if info, err := os.Stat(filepath.Join(l.Dir, program)); err == nil && !info.IsDir() {
		l.Errorf(at, "%s: %s is not on PATH; write ./%[2]s, or name its interpreter first", d, program)
	} else if strings.Contains(program, " ") && !filepath.IsAbs(program) {
		l.Errorf(at, "%s: there is no program %q; in a list, make each argument an item of its own", d, program)
	} else if !l.hasDependencies() {
		l.Notef(at, "%s runs %s, which is not installed on this machine", d, program)
	}
}

func (l *loader) hasDependencies() bool {
	return slices.ContainsFunc([]string{"requirements.txt", "package.json", "Gemfile"}, func(name string) bool {
		_, err := os.Stat(filepath.Join(l.Dir, name))
		return err == nil
	})
}

var (
	interpreter = regexp.MustCompile(`^(python[\d.]*|pypy3?|node(js)?|ruby[\d.]*|(ba|z|da)?sh|perl|php|lua|Rscript)$`)
	scriptName  = regexp.MustCompile(`\.(py|[cm]?[jt]s|rb|(ba)?sh|pl|php|lua|R)$`)
	// harmlessFlag matches the flags after which an interpreter's next word is still its script.
	harmlessFlag = regexp.MustCompile(`^(-[uBOwx]+|--[\w-]+=.*)$`)
)

// checkScript looks for the file in a command such as `python3 -u split.py` or `awk -f sum.awk`.
func (l *loader) checkScript(d *draft, at yamlfile.Place, argv []string) {
	script := ""
	switch program, args := filepath.Base(argv[0]), argv[1:]; {
	case slices.Contains([]string{"awk", "gawk", "mawk", "sed"}, program) && len(args) > 1 && args[0] == "-f" && args[1] != "-":
		script = args[1]
	case interpreter.MatchString(program):
		if first := slices.IndexFunc(args, func(arg string) bool { return !harmlessFlag.MatchString(arg) }); first >= 0 &&
			!strings.HasPrefix(args[first], "-") && scriptName.MatchString(args[first]) {
			script = args[first]
		}
	}
	if script != "" && !filepath.IsAbs(script) {
		l.requireFile(d, at, script)
	}
}

// requireFile describes a file, or reports that it is missing and returns nil.
func (l *loader) requireFile(d *draft, at yamlfile.Place, path string) os.FileInfo {
	full := path
	if !filepath.IsAbs(path) {
		full = filepath.Join(l.Dir, path)
	}
	info, err := os.Stat(full)
	if os.IsNotExist(err) {
		l.Errorf(at, "%s: there is no file %s; %s", d, path, missingFile{path, full, l.Dir})
	} else if err != nil {
		l.Errorf(at, "%s: %v", d, err)
	}
	return info
}

// missingFile gives the likely fix. It reads a folder, so it is worked out only if the message is kept.
type missingFile struct{ written, full, dir string }

func (m missingFile) String() string {
	entries, _ := os.ReadDir(filepath.Dir(m.full))
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	switch nearest := yamlfile.Nearest(filepath.Base(m.full), names); {
	case nearest != "":
		return fmt.Sprintf("did you mean %q?", filepath.Join(filepath.Dir(m.written), nearest))
	case strings.HasPrefix(filepath.Clean(m.written), "node_modules/"):
		return "packages are installed outside the folder, with their programs on PATH, so name the program alone"
	case filepath.IsAbs(m.written):
		return "check the path"
	}
	return "relative paths start in " + m.dir
}
