package deps

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rainband/multilang/process"
)

const (
	// stagedFolder holds the copies of the user's files.
	stagedFolder = "staged"
	// workLink points at the copy of the topology's folder, which lies deep enough for `../lib` to work.
	workLink = "work"
	// shownOutput is how much of the end of an installer's stdout an error quotes.
	shownOutput = 2 << 10
)

// site is the folder of one installation, and the means to run programs for it.
type site struct {
	ctx context.Context
	env []string
	log *slog.Logger
	// project is the topology's own folder, which is only ever read.
	project string
	dir     string
}

// work returns a path in the copy of the topology's folder.
func (s *site) work(elem ...string) string {
	target, _ := os.Readlink(filepath.Join(s.dir, workLink))
	return filepath.Join(append([]string{s.dir, target}, elem...)...)
}

// with returns the site with more variables for its programs.
func (s site) with(variables ...string) *site {
	s.env = slices.Concat(s.env, variables)
	return &s
}

// run runs a program in the copy of the topology's folder.
func (s *site) run(argv ...string) error {
	_, err := s.runIn(s.work(), argv...)
	return err
}

// runIn returns what a program printed. If it fails, the error has its last words.
func (s *site) runIn(dir string, argv ...string) (string, error) {
	child, err := process.Start(s.ctx, process.Spec{Argv: argv, Dir: dir, Env: s.env, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		return "", err
	}
	defer func() { _ = child.Kill() }()
	_ = child.Stdin.Close()
	printed, err := io.ReadAll(child.Stdout)
	if err != nil {
		return "", err
	}
	exit := child.Wait()
	switch {
	case s.ctx.Err() != nil:
		return "", s.ctx.Err()
	case exit.State.Success():
		return string(printed), nil
	}
	last := strings.ToValidUTF8(string(printed[max(len(printed)-shownOutput, 0):]), "")
	return "", fmt.Errorf("`%s` ended (%s):\n%s", exit.Command, exit.State, strings.TrimSpace(last+"\n"+exit.Stderr))
}
