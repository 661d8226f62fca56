package pipe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/creack/pty"
	"golang.org/x/term"

	"rainband/multilang/component"
	"rainband/multilang/process"
	"rainband/shell-adapters/lines"
	"rainband/shell-adapters/spool"
)

// A spout's stdout is a terminal, so that tools flush each line. These keep them from also dressing
// their output up for a person.
var plainEnv = []string{"TERM=dumb", "NO_COLOR=1", "PAGER=cat", "GIT_PAGER=cat", "SYSTEMD_PAGER=cat", "PYTHONUNBUFFERED=1"}

const plainTools = `jq() { command jq -M --unbuffered "$@"; }; ` +
	`rg() { command rg --line-buffered "$@" | cat; return "${PIPESTATUS[0]}"; }; ` +
	`ls() { command ls "$@" | cat; return "${PIPESTATUS[0]}"; }; ` +
	`ps() { command ps "$@" | cat; return "${PIPESTATUS[0]}"; }; ` +
	`for __rainband_tool in jq rg ls ps; do ` +
	`if type -P $__rainband_tool >/dev/null; then export -f $__rainband_tool; else unset -f $__rainband_tool; fi; done; `

// outliveTools has bash wait for the tools that it runs, which gives them time to clean up.
const outliveTools = `trap 'exit 143' TERM; `

const indexVariable = "RAINBAND_TASK_INDEX"

// readAhead is in chunks. A terminal yields only 4 KB at a time.
const readAhead = 32

// NewSpout returns a spout that emits the lines of its command, and ends when the command succeeds.
func NewSpout(spec Spec) component.Spout { return &spout{spec: spec} }

type spout struct {
	spec   Spec
	script *script
	task   *component.Task
	feed   *spool.Feed
	chunks chan lines.Chunk
	// idle keeps parallel tasks from each emitting the same lines.
	idle bool

	ctx     context.Context
	cancel  context.CancelFunc
	running *run
}

func (s *spout) Open(ctx context.Context, task *component.Task, out component.SpoutOutput) (component.SpoutTraits, error) {
	s.task = task
	s.ctx, s.cancel = context.WithCancel(ctx)
	fields := task.Outputs[component.DefaultStream]
	var err error
	s.script, err = s.spec.parse()
	if err = cmp.Or(err, checkOutputs(s.spec, fields)); err != nil {
		return component.SpoutTraits{}, component.FatalError{Err: err}
	}
	if err := s.script.findPrograms(ctx, task); err != nil {
		return component.SpoutTraits{}, err
	}
	s.chunks = make(chan lines.Chunk, readAhead)
	if s.idle = task.Index > 0 && !strings.Contains(s.spec.Command, indexVariable); s.idle {
		task.Log.Warn("this task is idle: only a command that uses $" + indexVariable + " to pick its share runs in parallel")
		close(s.chunks)
	}
	s.feed, err = spool.NewFeed(task, out, spool.Source{
		Name: "output of `" + s.spec.Command + "`", Chunks: s.chunks, Decode: newDecoder(s.spec, fields).decode,
	})
	return component.SpoutTraits{Acks: true}, err
}

// SetActive starts the command the first time. While the spout is inactive, the command's writes block.
func (s *spout) SetActive(active bool) error {
	if !active || s.running != nil || s.idle {
		return nil
	}
	reading, writing, err := pty.Open()
	if err != nil {
		return fmt.Errorf("cannot open a terminal for `%s`: %w", s.spec.Command, err)
	}
	defer func() { _ = writing.Close() }()
	if _, err = term.MakeRaw(int(writing.Fd())); err == nil {
		s.running, err = s.script.start(s.ctx, s.processSpec(writing))
	}
	if err != nil {
		return errors.Join(err, reading.Close())
	}
	_ = s.running.Stdin.Close()
	go s.read(reading)
	return nil
}

func (s *spout) processSpec(stdout *os.File) process.Spec {
	argv := bashArgv(outliveTools + plainTools + s.script.noted)
	// Only the last stage has the terminal. stdbuf, where there is one, reaches the others.
	if _, err := process.LookPath("stdbuf", s.task.Dir, s.task.Env); err == nil && contains(s.script.file, isPipe) {
		argv = append([]string{"stdbuf", "-oL"}, argv...)
	}
	share := []string{fmt.Sprint(indexVariable+"=", s.task.Index), fmt.Sprint("RAINBAND_TASK_COUNT=", s.task.Count)}
	return process.Spec{
		Argv: argv, Dir: s.task.Dir, Env: slices.Concat(s.task.Env, plainEnv, share), Log: s.task.Log, Stdout: stdout,
	}
}

func (s *spout) read(terminal *os.File) {
	defer close(s.chunks)
	defer func() { _ = terminal.Close() }()
	err := lines.NewReader(&commandOutput{terminal: terminal, running: s.running}, s.task.MaxMessageBytes).Send(s.ctx, s.chunks)
	if errors.Is(err, lines.ErrWideText) {
		err = component.FatalError{Err: fmt.Errorf("output of `%s`: %w", s.spec.Command, err)}
	}
	if err != nil {
		select {
		case s.chunks <- lines.Chunk{Err: err}:
		case <-s.ctx.Done():
		}
	}
}

// commandOutput ends with the command's failure in place of io.EOF, so that a line which the failure
// cut short is not taken for a whole one.
type commandOutput struct {
	terminal *os.File
	running  *run
	end      error
}

func (c *commandOutput) Read(into []byte) (int, error) {
	if c.end != nil {
		return 0, c.end
	}
	count, err := c.terminal.Read(into)
	if errors.Is(err, syscall.EIO) || errors.Is(err, io.EOF) { // Linux gives the first, macOS the second
		c.end = cmp.Or(c.running.verdict(), io.EOF)
		return count, c.end
	}
	return count, err
}

func (s *spout) Next(request component.Request) (bool, error) { return s.feed.Next(request) }

func (s *spout) Close() error {
	if s.cancel != nil {
		defer s.cancel()
	}
	if s.feed == nil {
		return nil
	}
	var saveErr error
	if s.running != nil {
		select {
		case <-s.running.Exited():
		default:
			_ = syscall.Kill(-s.running.Pid(), syscall.SIGTERM)
		}
		saveErr = s.feed.Save(s.task.StopGrace)
		s.running.release()
	}
	return errors.Join(saveErr, s.feed.Close())
}
