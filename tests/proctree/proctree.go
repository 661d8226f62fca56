// Package proctree follows a process and all that it starts, so that tests and benchmarks leave nothing running.
package proctree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
)

// Info describes one running process.
type Info struct {
	PID, Parent int
	// Resident is its resident memory in bytes.
	Resident int64
	Command  string
}

// List returns every process on the machine but zombies.
func List() ([]Info, error) {
	out, err := exec.CommandContext(context.Background(),
		"ps", "-A", "-ww", "-o", "pid=", "-o", "ppid=", "-o", "rss=", "-o", "state=", "-o", "args=").Output()
	if err != nil {
		return nil, fmt.Errorf("listing processes with ps: %w", err)
	}
	var all []Info
	for line := range strings.Lines(string(out)) {
		fields := strings.Fields(line)
		if len(fields) < 5 || strings.HasPrefix(fields[3], "Z") {
			continue
		}
		pid, pidErr := strconv.Atoi(fields[0])
		parent, parentErr := strconv.Atoi(fields[1])
		kib, sizeErr := strconv.ParseInt(fields[2], 10, 64)
		if err := errors.Join(pidErr, parentErr, sizeErr); err != nil {
			return nil, fmt.Errorf("reading the line %q from ps: %w", line, err)
		}
		all = append(all, Info{PID: pid, Parent: parent, Resident: kib << 10, Command: strings.Join(fields[4:], " ")})
	}
	return all, nil
}

// Tree is a process and its descendants. It keeps those that it has once seen, even after their parent has gone.
type Tree struct {
	mu sync.Mutex
	// known holds a handle for each member. On Linux a handle cannot come to mean another process.
	known map[int]*os.Process
}

// New returns the tree of a process that the caller has started and not yet waited for.
func New(pid int) *Tree {
	tree := &Tree{known: map[int]*os.Process{}}
	tree.add(pid)
	return tree
}

func (t *Tree) add(pid int) bool {
	handle, err := os.FindProcess(pid)
	if err == nil {
		t.known[pid] = handle
	}
	return err == nil
}

// Members returns the members that are running now, and remembers the new ones.
func (t *Tree) Members() ([]Info, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.forgetEnded(); len(t.known) == 0 {
		return nil, nil
	}
	all, err := List()
	if err != nil {
		return nil, err
	}
	t.forgetEnded()
	for grew := true; grew; {
		grew = false
		for _, process := range all {
			if t.known[process.PID] == nil && t.known[process.Parent] != nil && t.add(process.PID) {
				grew = true
			}
		}
	}
	return slices.DeleteFunc(all, func(process Info) bool { return t.known[process.PID] == nil }), nil
}

func (t *Tree) forgetEnded() {
	for pid, handle := range t.known {
		if handle.Signal(syscall.Signal(0)) != nil {
			delete(t.known, pid)
		}
	}
}

// Kill ends every member, and returns once none is running.
func (t *Tree) Kill() error {
	for {
		// A stopped process starts no more, so a second look finds any child born during the first.
		for _, signal := range []syscall.Signal{syscall.SIGSTOP, syscall.SIGKILL} {
			members, err := t.Members()
			if err != nil {
				t.signal(syscall.SIGKILL)
				return err
			}
			if len(members) == 0 {
				return nil
			}
			t.signal(signal)
		}
	}
}

func (t *Tree) signal(signal syscall.Signal) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, handle := range t.known {
		_ = handle.Signal(signal) // It may have just ended by itself.
	}
}
