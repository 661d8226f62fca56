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
	"time"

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

// readAhead is in arrivals. A terminal yields only 4 KB at a time.
const readAhead = 32

// NewSpout returns a spout that emits the lines of its command, and ends when the command succeeds.
func NewSpout(spec Spec) component.Spout { return &spout{spec: spec} }

type spout struct {
	spool.Feed
	spec   Spec
	script *script
	task   *component.Task
	// lasting has the values of the context of Open, such as who watches its children, and never ends.
	lasting context.Context
}

func (s *spout) Open(ctx context.Context, task *component.Task, out component.SpoutOutput) (component.SpoutTraits, error) {
	s.task, s.lasting = task, context.WithoutCancel(ctx)
	var err error
	s.script, err = s.spec.parse()
	if err = cmp.Or(err, checkOutputs(s.spec, task.Outputs[component.DefaultStream])); err != nil {
		return component.SpoutTraits{}, component.FatalError{Err: err}
	}
	if err := s.script.findPrograms(ctx, task); err != nil {
		return component.SpoutTraits{}, err
	}
	run := s.run
	if task.Index > 0 && !strings.Contains(s.spec.Command, indexVariable) { // or each task would emit the same lines
		task.Log.Warn("this task is idle: only a command that uses $" + indexVariable + " to pick its share runs in parallel")
		run = func(context.Context, chan<- spool.Arrival) error { return nil }
	}
	return s.Begin(ctx, task, out, spool.Source{
		Start: func() (spool.Run, error) { return run, nil }, Once: s.spec.Command, ReadAhead: readAhead,
	})
}

// run runs the command once. While the spout is inactive, the command's writes block.
func (s *spout) run(ctx context.Context, arrivals chan<- spool.Arrival) error {
	life, kill := context.WithCancel(s.lasting)
	defer kill()
	output, err := s.start(life)
	if err != nil {
		return err
	}
	defer output.close()
	defer context.AfterFunc(ctx, func() {
		select {
		case <-output.running.Exited():
		default:
			_ = syscall.Kill(-output.running.Pid(), syscall.SIGTERM)
		}
		time.AfterFunc(s.task.StopGrace, kill)
	})()
	name := "output of `" + s.spec.Command + "`"
	decoder := newDecoder(s.spec, s.task.Outputs[component.DefaultStream])
	err = spool.Send(name, lines.NewReader(output, s.task.MaxMessageBytes), decoder.decode, arrivals)
	if errors.Is(err, lines.ErrWideText) {
		return component.FatalError{Err: fmt.Errorf("%s: %w", name, err)}
	}
	return err
}

func (s *spout) start(ctx context.Context) (*commandOutput, error) {
	reading, writing, err := pty.Open()
	if err != nil {
		return nil, fmt.Errorf("cannot open a terminal for `%s`: %w", s.spec.Command, err)
	}
	defer func() { _ = writing.Close() }()
	output := &commandOutput{terminal: reading}
	if _, err = term.MakeRaw(int(writing.Fd())); err == nil {
		output.running, err = s.script.start(ctx, s.processSpec(writing))
	}
	if err != nil {
		return nil, errors.Join(err, reading.Close())
	}
	_ = output.running.Stdin.Close()
	return output, nil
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

func (c *commandOutput) close() {
	c.running.release()
	_ = c.terminal.Close()
}
