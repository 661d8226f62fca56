package source

import (
	"context"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"rainband/daemon/internal/yamlfile"
	"rainband/multilang/process"
)

// programTimeout allows for a first `go run`.
const programTimeout = 5 * time.Minute

var interpreters = map[string][]string{
	".py": {"python3"}, ".go": {"go", "run"}, ".js": {"node"}, ".mjs": {"node"}, ".cjs": {"node"}, ".rb": {"ruby"}, ".sh": {"bash"},
}

// programCommand returns the command that runs path from its own folder, or nil if it is no program.
// An execute bit alone does not count, since some file systems give one to every file.
func programCommand(path string, info fs.FileInfo) []string {
	program := []string{"./" + filepath.Base(path)}
	if isYAML(path) {
		return nil
	}
	if info.Mode()&0o111 != 0 && startsAsProgram(path) {
		return program
	}
	if interpreter := interpreters[filepath.Ext(path)]; interpreter != nil {
		return slices.Concat(interpreter, program)
	}
	return nil
}

// startsAsProgram looks for the mark of a script, or of a Linux or macOS binary.
func startsAsProgram(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	var start [4]byte
	_, _ = file.Read(start[:])
	mark := string(start[:])
	return strings.HasPrefix(mark, "#!") || mark == "\x7fELF" || mark == "\xcf\xfa\xed\xfe" || mark == "\xca\xfe\xba\xbe"
}

func (o *opener) openProgram(ctx context.Context, path string, argv []string) (err error) {
	if o.loaded.Dir, err = filepath.Abs(filepath.Dir(path)); err != nil {
		return err
	}
	env, err := o.ProgramEnv(ctx, o.loaded.Dir)
	if err != nil {
		return err
	}
	shown := "the output of " + path
	data, err := Output(ctx, process.Spec{Argv: argv, Dir: o.loaded.Dir, Env: env}, shown)
	if err != nil {
		return err
	}
	if strings.TrimSpace(string(data)) == "" {
		return fmt.Errorf("%s printed no topology; end it with a call of the builder's print", path)
	}
	o.loaded.tree = o.report.Parse(shown, data, yamlfile.Strict)
	return nil
}

// Output runs a program that prints a topology, and returns what it printed, which messages call shown.
// The end of its stderr is in the error if it fails.
func Output(ctx context.Context, spec process.Spec, shown string) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, programTimeout, fmt.Errorf("%s did not end within %v", shown, programTimeout))
	defer cancel()
	spec.Log = slog.New(slog.DiscardHandler)
	child, err := process.Start(ctx, spec)
	if err != nil {
		return nil, err
	}
	defer func() { _ = child.Kill() }()
	_ = child.Stdin.Close()
	data, err := yamlfile.ReadAll(child.Stdout, shown)
	if err != nil {
		return nil, err
	}
	exit := child.Wait()
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case !exit.State.Success():
		return nil, exit
	}
	return data, nil
}
