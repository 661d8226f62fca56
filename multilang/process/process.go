// Package process owns the life of a child process: its group, its pipes, its stderr and its end.
// Nothing in a child's process group outlives the child, or the program that started it.
package process

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

// Spec describes a process to start.
type Spec struct {
	// Argv[0] is looked up on the PATH of Env, or from Dir if it has a slash.
	Argv []string
	Dir  string
	Env  []string
	// Log receives each line of stderr.
	Log *slog.Logger
	// Stdout, if set, is used in place of a pipe. It and ExtraFiles remain the caller's to close.
	Stdout     *os.File
	ExtraFiles []*os.File
}

// Process is a running child. The caller must end with Stop or Kill.
type Process struct {
	// Stdin may be closed to end the child's input. Writes fail once the child has exited.
	Stdin *os.File
	// Stdout ends once the child has exited and its output is read, whoever else holds the pipe.
	// It is nil if the Spec gave one.
	Stdout io.Reader

	spec   Spec
	pid    int
	stdout *os.File
	tail   tail
	// aborted is why a watcher killed it.
	aborted atomic.Pointer[error]
	state   *os.ProcessState // set before exited is closed
	exited  chan struct{}
}

// Start starts a child in a group of its own. The group is killed when ctx ends.
func Start(ctx context.Context, spec Spec) (*Process, error) {
	process, err := start(ctx, spec)
	if err != nil {
		return nil, fmt.Errorf("cannot start `%s`: %w", strings.Join(spec.Argv, " "), err)
	}
	return process, nil
}

func start(ctx context.Context, spec Spec) (*Process, error) {
	path, err := LookPath(spec.Argv[0], spec.Dir, spec.Env)
	if err != nil {
		return nil, err
	}
	stdinRead, stdin, stdinErr := os.Pipe()
	stdout, stdoutWrite, stdoutErr := os.Pipe()
	stderr, stderrWrite, stderrErr := os.Pipe()
	defer closeAll(stdinRead, stdoutWrite, stderrWrite)
	command := &exec.Cmd{
		Path: path, Args: spec.Argv, Dir: spec.Dir, Env: spec.Env, ExtraFiles: spec.ExtraFiles,
		Stdin: stdinRead, Stdout: stdoutWrite, Stderr: stderrWrite,
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true},
	}
	process := &Process{Stdin: stdin, spec: spec, stdout: stdout, exited: make(chan struct{})}
	if spec.Stdout != nil {
		command.Stdout = spec.Stdout
	} else {
		process.Stdout = pipeReader{stdout}
	}
	if err = errors.Join(stdinErr, stdoutErr, stderrErr); err == nil {
		err = reaper.start(command)
	}
	if err != nil {
		closeAll(stdin, stdout, stderr)
		return nil, explainStart(err, path)
	}
	process.pid = command.Process.Pid
	go process.watch(ctx, command, stderr)
	return process, nil
}

// watch is the one place that waits for the child. It does not depend on the pipes closing.
func (p *Process) watch(ctx context.Context, command *exec.Cmd, stderr *os.File) {
	defer p.announce(ctx)()
	logged := make(chan struct{})
	go func() {
		defer close(logged)
		logLines(pipeReader{stderr}, p.spec.Log, &p.tail)
	}()
	release := context.AfterFunc(ctx, func() { p.signal(syscall.SIGKILL) })
	_ = command.Wait() // the outcome is in ProcessState
	release()
	p.signal(syscall.SIGKILL)
	reaper.forget(p.pid)
	_ = p.Stdin.Close()
	_ = p.stdout.SetReadDeadline(time.Now())
	_ = stderr.SetReadDeadline(time.Now())
	<-logged
	closeAll(stderr)
	p.state = command.ProcessState
	close(p.exited)
}

func (p *Process) signal(signal syscall.Signal) { _ = syscall.Kill(-p.pid, signal) }

// Pid returns the child's process id.
func (p *Process) Pid() int { return p.pid }

// Exited is closed once the child has exited and its stderr has been logged.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Wait waits for the child and describes its end, even one with status 0.
func (p *Process) Wait() *ExitError {
	<-p.exited
	exit := &ExitError{Command: strings.Join(p.spec.Argv, " "), State: p.state, Stderr: p.tail.String()}
	if why := p.aborted.Load(); why != nil && !p.state.Success() {
		exit.Aborted = *why
	}
	return exit
}

func (p *Process) abort(why error) {
	p.aborted.CompareAndSwap(nil, &why)
	p.signalAfter(0, syscall.SIGKILL)
}

// Stop closes stdin, then sends SIGTERM, then SIGKILL, giving the child grace to exit before each
// signal. Unread output is discarded. It may be repeated.
func (p *Process) Stop(grace time.Duration) *ExitError {
	_ = p.Stdin.Close()
	p.signalAfter(grace, syscall.SIGTERM)
	p.signalAfter(grace, syscall.SIGKILL)
	defer closeAll(p.stdout)
	return p.Wait()
}

// Terminate sends SIGTERM now, and SIGKILL if the child is still there after grace.
func (p *Process) Terminate(grace time.Duration) {
	p.signalAfter(0, syscall.SIGTERM)
	p.signalAfter(grace, syscall.SIGKILL)
}

func (p *Process) signalAfter(grace time.Duration, signal syscall.Signal) {
	select {
	case <-p.exited:
		return
	default:
	}
	select {
	case <-p.exited:
	case <-time.After(grace):
		p.signal(signal)
	}
}

// Kill is Stop with no grace.
func (p *Process) Kill() *ExitError { return p.Stop(0) }

// ExitError describes how a child ended.
type ExitError struct {
	Command string
	State   *os.ProcessState
	// Stderr is the last lines that the child wrote there.
	Stderr string
	// Aborted is why its [Watcher] killed it, if that did.
	Aborted error
}

func (e *ExitError) Error() string {
	message := fmt.Sprintf("`%s` ended (%s)", e.Command, e.State)
	if e.Aborted != nil {
		message = fmt.Sprintf("`%s` was killed: %v", e.Command, e.Aborted)
	}
	if e.Stderr != "" {
		message += "; its last stderr:\n" + e.Stderr
	}
	return message
}

// pipeReader reads a pipe until its read deadline, and from then on only what is already in it.
type pipeReader struct{ file *os.File }

func (r pipeReader) Read(into []byte) (int, error) {
	count, err := r.file.Read(into)
	if count == usualPipeBytes {
		Widen(r.file)
	}
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		return count, err
	}
	if conn, err := r.file.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { count, _ = syscall.Read(int(fd), into) })
	}
	if count <= 0 {
		return 0, io.EOF
	}
	return count, nil
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}
