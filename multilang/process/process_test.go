package process_test

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"rainband/multilang/process"
	"rainband/tests/proctree"
	"rainband/tests/testkit"
)

// shell starts a script, and returns it with its log, which may be read once it has exited.
func shell(ctx context.Context, t *testing.T, script string) (*process.Process, *bytes.Buffer) {
	t.Helper()
	var log bytes.Buffer
	child, err := process.Start(ctx, process.Spec{
		Argv: []string{"bash", "-c", script}, Dir: t.TempDir(), Env: os.Environ(), Log: slog.New(slog.NewTextHandler(&log, nil)),
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = child.Kill() })
	return child, &log
}

func readPid(t *testing.T, child *process.Process) (pid int) {
	t.Helper()
	if _, err := fmt.Fscanln(bufio.NewReader(child.Stdout), &pid); err != nil {
		t.Fatal(err)
	}
	return pid
}

func running(t *testing.T) []proctree.Info {
	t.Helper()
	all, err := proctree.List()
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func waitUntilGone(t *testing.T, pid int) {
	t.Helper()
	testkit.WaitFor(t, "a process to go", func() bool {
		return !slices.ContainsFunc(running(t), func(p proctree.Info) bool { return p.PID == pid })
	})
}

func TestOutputSurvivesTheExitAndEndsWithIt(t *testing.T) {
	// Job control puts `sleep` in a group of its own, where it goes on holding stdout.
	child, _ := shell(t.Context(), t, "set -m; sleep 600 & echo $!; printf last; echo why >&2; exit 3")
	exit := child.Wait()
	output, err := io.ReadAll(child.Stdout)
	var escaped int
	if _, err := fmt.Sscan(string(output), &escaped); err != nil {
		t.Fatal(err)
	}
	_ = syscall.Kill(escaped, syscall.SIGKILL)
	if err != nil || !strings.HasSuffix(string(output), "\nlast") {
		t.Errorf("read %q, %v", output, err)
	}
	if text := exit.Error(); !strings.Contains(text, "(exit status 3); its last stderr:\nwhy") {
		t.Errorf("the exit is %q", text)
	}
}

func TestTheGroupEndsWithTheChild(t *testing.T) {
	child, _ := shell(t.Context(), t, "sleep 600 & echo $!")
	waitUntilGone(t, readPid(t, child))
}

func TestTheGroupEndsWithTheContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	child, _ := shell(ctx, t, "trap '' TERM; sleep 600 & echo $!; wait")
	pid := readPid(t, child)
	cancel()
	waitUntilGone(t, pid)
}

func TestStopEscalates(t *testing.T) {
	for _, c := range []struct {
		script string
		grace  time.Duration
		want   string
	}{
		{"echo $$; cat", time.Hour, "exit status 0"},
		{"echo $$; exec sleep 600", 500 * time.Millisecond, "signal: terminated"},
		{"trap '' TERM; echo $$; exec sleep 600", time.Millisecond, "signal: killed"},
	} {
		child, _ := shell(t.Context(), t, c.script)
		readPid(t, child)
		for range 2 {
			if got := child.Stop(c.grace).State.String(); got != c.want {
				t.Errorf("`%s` ended with %s, want %s", c.script, got, c.want)
			}
		}
		if _, err := child.Stdin.WriteString("late"); err == nil {
			t.Error("a write to a child that has gone succeeded")
		}
	}
}

func TestStderrIsBoundedInTheLogAndTheTail(t *testing.T) {
	child, log := shell(t.Context(), t, `{ head -c 1000000 /dev/zero | tr '\0' x; printf '\n\nnext\r\n\377last'; } >&2`)
	exit := child.Wait()
	if len(exit.Stderr) > 5000 || !strings.HasSuffix(exit.Stderr, "\uFFFDlast") {
		t.Errorf("the tail has %d bytes", len(exit.Stderr))
	}
	left := fmt.Sprintf("(%d more bytes", 1_000_000-process.MaxLogLine)
	if text := log.String(); len(text) > 2*process.MaxLogLine || !strings.Contains(text, left) || !strings.Contains(text, "msg=next\n") {
		t.Errorf("the log is %s", strings.ReplaceAll(text, "xxxx", ""))
	}
}

func TestAStartThatFailsNamesTheCause(t *testing.T) {
	p := testkit.NewProject(t, map[string]string{
		"plain": "echo", "crlf": "#!/bin/sh\r\n", "lost": "#!/no/such/shell\n", "bom": "\ufeff#!/bin/sh\n", "bin/tool": "#!/bin/sh\n",
	})
	if err := os.Chmod(p.Path("bom"), 0o700); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"./plain": "chmod +x ./plain", "./crlf": "CRLF", "./lost": "/no/such/shell, does not exist", "./bom": "byte order mark",
		"./missing": "does not exist", "sh": "not found on PATH", "./bin": "directory",
	} {
		_, err := process.Start(t.Context(), process.Spec{Argv: []string{name}, Dir: p.Dir, Env: []string{"PATH=bin"}})
		if err == nil || !strings.Contains(err.Error(), "`"+name+"`") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", name, err, want)
		}
	}
	if path, err := process.LookPath("tool", p.Dir, []string{"PATH=/", "PATH=/none:bin"}); path != p.Path("bin", "tool") {
		t.Errorf("found %q, %v", path, err)
	}
}

func TestAReaperThatDiesIsReplaced(t *testing.T) {
	shell(t.Context(), t, "cat")
	reaper := func() int {
		for _, p := range running(t) {
			if p.Parent == os.Getpid() && strings.HasSuffix(p.Command, "rainband-reaper") {
				return p.PID
			}
		}
		return 0
	}
	var first int // A process has no command line until its exec is complete.
	testkit.WaitFor(t, "a reaper", func() bool { first = reaper(); return first != 0 })
	if err := syscall.Kill(first, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	testkit.WaitFor(t, "another reaper", func() bool { next := reaper(); return next != 0 && next != first })
}
