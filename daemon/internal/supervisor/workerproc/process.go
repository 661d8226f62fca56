package workerproc

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/durable"
	"rainband/daemon/internal/supervisor/logs"
	"rainband/daemon/internal/worker"
	"rainband/multilang/component"
)

// Launcher starts and adopts workers.
type Launcher struct {
	// Command runs [Serve] on the folder that is added to it as an argument.
	Command []string
	Env     []string
	Client  *http.Client
}

// Process is a worker's process, whichever supervisor started it.
type Process struct {
	PID     int
	Started time.Time

	folder      Folder
	id          string
	client      *http.Client
	child       *exec.Cmd // nil if adopted
	assignments chan *cluster.Assignment
	timeout     time.Duration
	// heard counts the statuses that have arrived unasked. silenced says that it was killed for sending none.
	heard    atomic.Uint64
	silenced atomic.Bool
}

// Launch adopts the folder's worker if it is running, and otherwise starts it. The error is a
// [component.FatalError] if no new life could make up for the last. The caller must go on to Watch.
func (l Launcher) Launch(folder Folder, spec Spec) (*Process, error) {
	process := &Process{folder: folder, id: spec.Worker.ID, client: l.Client, assignments: make(chan *cluster.Assignment, 1)}
	if pid, alive := durable.Holder(string(folder)); alive {
		earlier, err := folder.Spec()
		process.PID, process.Started, process.timeout = pid, earlier.Started, earlier.Timeout
		return process, err
	}
	if err := folder.checkRestart(); err != nil {
		return nil, component.FatalError{Err: err}
	}
	spec.Started = time.Now()
	child, err := l.start(folder, spec)
	if err != nil {
		return nil, fmt.Errorf("cannot start the worker: %w", err)
	}
	process.child, process.PID, process.Started, process.timeout = child, child.Process.Pid, spec.Started, spec.Timeout
	return process, nil
}

func (l Launcher) start(folder Folder, spec Spec) (*exec.Cmd, error) {
	for _, stale := range []string{addressFile, outcomeFile} {
		if err := os.Remove(folder.path(stale)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	if err := errors.Join(durable.MkdirAll(spec.DataDir), folder.write(specFile, spec)); err != nil {
		return nil, err
	}
	stderr, err := os.Create(folder.path(stderrFile))
	if err != nil {
		return nil, err
	}
	defer func() { _ = stderr.Close() }()
	child := &exec.Cmd{
		Path: l.Command[0], Args: append(slices.Clip(l.Command), string(folder)), Dir: spec.Dir, Stderr: stderr,
		Env: append(slices.Clip(l.Env), cluster.DataDirVariable+"="+spec.DataDir, "PWD="+spec.Dir),
		// In a session of its own, it gets no signal that is meant for the supervisor.
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	return child, child.Start()
}

// Adopted says whether an earlier supervisor started the process.
func (p *Process) Adopted() bool { return p.child == nil }

// Assign sends the worker a new assignment, without waiting. Calls must not overlap.
func (p *Process) Assign(assignment *cluster.Assignment) { cluster.Offer(p.assignments, assignment) }

// Stop asks the worker to close its tasks and exit.
func (p *Process) Stop() { p.signal(syscall.SIGTERM) }

// Kill ends the worker at once. Its reaper then ends its children.
func (p *Process) Kill() { p.signal(syscall.SIGKILL) }

// signal never trusts a remembered id, which another process may have been given since.
func (p *Process) signal(signal syscall.Signal) {
	if p.child != nil {
		_ = p.child.Process.Signal(signal)
	} else if pid, _ := durable.Holder(string(p.folder)); pid > 0 {
		_ = syscall.Kill(pid, signal)
	}
}

// Watch reports the worker's news until it exits, and kills it if it falls silent. If ctx ends
// first, Watch returns its error and leaves the worker running.
func (p *Process) Watch(ctx context.Context, report func(*worker.Status)) (Exit, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go p.sendAssignments(ctx)
	go p.killIfSilent(ctx)
	reaped := make(chan struct{})
	if p.child != nil {
		go func() {
			_ = p.child.Wait() // the outcome is in ProcessState
			close(reaped)
		}()
	}
	for {
		p.listen(ctx, report)
		select {
		case <-ctx.Done():
			return Exit{}, ctx.Err()
		case <-reaped:
			return p.explainExit(p.child.ProcessState.String()), nil
		case <-time.After(redialPause):
			if p.child == nil && !p.folder.Alive() {
				return p.explainExit("it was adopted, so its status is unknown"), nil
			}
		}
	}
}

// killIfSilent counts ticks and not time, so that a supervisor that was itself frozen blames nobody.
func (p *Process) killIfSilent(ctx context.Context) {
	ticks := time.NewTicker(max(p.timeout/heartbeatsPerTimeout, time.Millisecond))
	defer ticks.Stop()
	var last uint64
	for missed := 0; missed < heartbeatsPerTimeout; missed++ {
		select {
		case <-ctx.Done():
			return
		case <-ticks.C:
		}
		if heard := p.heard.Load(); heard != last {
			last, missed = heard, -1
		}
	}
	p.silenced.Store(true)
	p.Kill()
}

func (p *Process) explainExit(how string) Exit {
	if exit, recorded := p.folder.outcome(); recorded {
		return exit
	}
	if p.silenced.Load() {
		return Exit{Problem: fmt.Sprintf("the worker did not answer its supervisor for %s, and was killed", p.timeout)}
	}
	problem := fmt.Sprintf("the worker's process ended (%s)", how)
	if stderr, _ := os.ReadFile(p.folder.path(stderrFile)); len(stderr) > 0 {
		problem += "; its stderr:\n" + logs.Shorten(strings.TrimSpace(string(stderr)), logs.MaxMessageBytes)
	}
	return Exit{Problem: problem}
}
