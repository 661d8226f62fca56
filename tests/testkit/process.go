package testkit

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"rainband/tests/proctree"
)

// Process is a started command. When its test ends, it and its descendants are killed; if the test failed, its output
// is logged.
type Process struct {
	tb      testing.TB
	command *exec.Cmd
	tree    *proctree.Tree
	// Output goes to files, so that a descendant that outlives the command neither blocks nor gets SIGPIPE.
	stdout, stderr string
	exited         chan struct{}
	elapsed        time.Duration // set before exited is closed
}

// StartProgram starts any program in the background, in a process group of its own.
func (p *Project) StartProgram(program string, args ...string) *Process {
	p.tb.Helper()
	logs := filepath.Dir(p.Dir)
	stdout, err := os.CreateTemp(logs, "stdout")
	Must(p.tb, err)
	defer stdout.Close()
	stderr, err := os.CreateTemp(logs, "stderr")
	Must(p.tb, err)
	defer stderr.Close()

	command := exec.CommandContext(context.Background(), program, args...)
	command.Dir, command.Env = p.Dir, p.Env
	command.Stdin, command.Stdout, command.Stderr = p.Stdin, stdout, stderr
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Credential: p.account}
	command.WaitDelay = time.Second // for a Stdin that never ends
	started := time.Now()
	Must(p.tb, command.Start())

	process := &Process{
		tb: p.tb, command: command, tree: proctree.New(command.Process.Pid),
		stdout: stdout.Name(), stderr: stderr.Name(), exited: make(chan struct{}),
	}
	go func() {
		_ = command.Wait() // The status is read from ProcessState.
		process.elapsed = time.Since(started)
		close(process.exited)
	}()
	OnInterrupt(func() { _ = process.tree.Kill() }) // There is nobody left to tell of a failure.
	p.tb.Cleanup(process.cleanUp)
	return process
}

func (p *Process) cleanUp() {
	if p.tb.Failed() {
		p.tb.Log(p.describe())
	}
	if err := p.tree.Kill(); err != nil {
		p.tb.Error(err)
	}
	<-p.exited
}

func (p *Process) describe() string {
	state := "still running"
	if p.Exited() {
		state = p.command.ProcessState.String()
	}
	return fmt.Sprintf("%s (%s)\n--- stdout\n%s\n--- stderr\n%s", p.name(), state, shorten(p.Stdout()), shorten(p.Stderr()))
}

func (p *Process) name() string {
	return strings.Join(append([]string{filepath.Base(p.command.Path)}, p.command.Args[1:]...), " ")
}

// shorten keeps the start and the end of a long text.
func shorten(text string) string {
	const keep = 3000
	if len(text) <= 2*keep {
		return text
	}
	return fmt.Sprintf("%s\n[%d bytes left out]\n%s", text[:keep], len(text)-2*keep, text[len(text)-keep:])
}

// PID returns the process id.
func (p *Process) PID() int { return p.command.Process.Pid }

// Stdout returns all that the command has written there so far.
func (p *Process) Stdout() string { return p.read(p.stdout) }

// Stderr returns all that the command has written there so far.
func (p *Process) Stderr() string { return p.read(p.stderr) }

func (p *Process) read(path string) string {
	content, err := os.ReadFile(path)
	if err != nil {
		p.tb.Error(err)
	}
	return string(content)
}

// Exited reports whether the command has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Descendants returns the running processes that the command started, directly or not. Those seen by an earlier call,
// or by Signal, are still followed after they have lost their parent.
func (p *Process) Descendants() []proctree.Info {
	p.tb.Helper()
	members, err := p.tree.Members()
	Must(p.tb, err)
	var descendants []proctree.Info
	for _, member := range members {
		if member.PID != p.PID() {
			descendants = append(descendants, member)
		}
	}
	return descendants
}

// Signal sends a signal to the command alone.
func (p *Process) Signal(signal os.Signal) {
	p.tb.Helper()
	p.Descendants() // Note them now, since the signal may orphan them.
	if err := p.command.Process.Signal(signal); !errors.Is(err, os.ErrProcessDone) {
		Must(p.tb, err)
	}
}

// Kill sends SIGKILL to the command alone, and waits for it to end.
func (p *Process) Kill() {
	p.tb.Helper()
	p.Signal(syscall.SIGKILL)
	p.Wait()
}

// Interrupt acts as Ctrl-C does, and waits for the command to end.
func (p *Process) Interrupt() Result {
	p.tb.Helper()
	p.Signal(os.Interrupt)
	return p.Wait()
}

// Wait waits for the command to end, and fails the test if that takes longer than Patience.
func (p *Process) Wait() Result {
	p.tb.Helper()
	select {
	case <-p.exited:
	case <-time.After(Patience):
		p.tb.Fatalf("%s has not ended after %s", p.name(), Patience)
	}
	return Result{
		tb: p.tb, name: p.name(),
		Status: p.command.ProcessState.ExitCode(), Stdout: p.Stdout(), Stderr: p.Stderr(), Elapsed: p.elapsed,
	}
}

// WaitFor waits for a condition, and fails the test at once if the command ends without it.
func (p *Process) WaitFor(what string, condition func() bool) {
	p.tb.Helper()
	WaitFor(p.tb, what, func() bool {
		p.tb.Helper()
		ended := p.Exited()
		met := condition()
		if ended && !met {
			p.tb.Fatalf("%s ended while the test was waiting for %s", p.name(), what)
		}
		return met
	})
}

// WaitForOutput waits until stdout or stderr contains text.
func (p *Process) WaitForOutput(text string) {
	p.tb.Helper()
	p.WaitFor(fmt.Sprintf("the output %q", text), func() bool {
		return strings.Contains(p.Stdout(), text) || strings.Contains(p.Stderr(), text)
	})
}
