package pipe

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"

	"rainband/multilang/process"
)

// run is one execution of a script.
type run struct {
	*process.Process
	script  *script
	reports *os.File
}

// start runs spec.Argv, which must hand script.noted to bash.
func (s *script) start(ctx context.Context, spec process.Spec) (*run, error) {
	reports, reportsWriter, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _ = reportsWriter.Close() }()
	spec.ExtraFiles = []*os.File{reportsWriter}
	started, err := process.Start(ctx, spec)
	if err != nil {
		_ = reports.Close()
		if _, missing := process.LookPath("bash", spec.Dir, spec.Env); missing != nil {
			return nil, fmt.Errorf("a pipe needs bash: %w", missing)
		}
		return nil, err
	}
	return &run{Process: started, script: s, reports: reports}, nil
}

// verdict waits for the run to end, and returns why it failed.
func (r *run) verdict() error {
	exit := r.Wait()
	reports, err := readWaiting(r.reports)
	if err == nil {
		err = r.script.judge(string(reports))
	}
	if exit.Aborted != nil {
		err = fmt.Errorf("`%s` was killed: %w", r.script.command, exit.Aborted)
	} else if err == nil && !exit.State.Success() {
		err = fmt.Errorf("`%s` ended (%s)", r.script.command, exit.State)
	}
	if err != nil && exit.Stderr != "" {
		err = fmt.Errorf("%w; its last stderr:\n%s", err, exit.Stderr)
	}
	return err
}

// release kills the run if it is still going.
func (r *run) release() {
	_ = r.Kill()
	_ = r.reports.Close()
}

// readWaiting returns what a pipe holds, without waiting for a process that may have kept its other end.
func readWaiting(pipe *os.File) (content []byte, _ error) {
	raw, err := pipe.SyscallConn()
	if err != nil {
		return nil, err
	}
	var block [4096]byte
	var readErr error
	err = raw.Control(func(fd uintptr) {
		for count := 1; count > 0; content = append(content, block[:max(count, 0)]...) {
			count, readErr = syscall.Read(int(fd), block[:])
		}
	})
	if errors.Is(readErr, syscall.EAGAIN) {
		readErr = nil
	}
	return content, errors.Join(err, readErr)
}
