package durable

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"time"

	"rainband/multilang/formats"
)

const (
	lockName = "lock"
	// orphanPatience is the wait for a lock whose holder has died. A child that it had just forked shares the lock until its exec.
	orphanPatience = 3 * time.Second
)

// Lock is one process's hold on a folder. The system releases it when the process ends, however it ends.
type Lock struct {
	file *os.File
}

// LockedError says that another process holds a folder.
type LockedError struct {
	Dir string
	PID int
}

func (e LockedError) Error() string {
	return fmt.Sprintf("%s is in use by process %d", e.Dir, e.PID)
}

// LockData is [LockDir] for a folder whose layout is a format. One of a newer version is refused untouched.
func LockData(dir string, layout formats.Format) (*Lock, error) {
	if err := layout.CheckFolder(dir); err != nil {
		return nil, err
	}
	lock, err := LockDir(dir)
	if err != nil {
		return nil, err
	}
	if err := layout.MarkFolder(dir); err != nil {
		lock.Release()
		return nil, err
	}
	return lock, nil
}

// LockDir makes dir if need be and takes its lock, or fails with a [LockedError]: at once, if the holder is running.
func LockDir(dir string) (*Lock, error) {
	if err := MkdirAll(dir); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(dir, lockName), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := claim(file); err != nil {
		_ = file.Close()
		return nil, err
	}
	return &Lock{file}, nil
}

func claim(file *os.File) error {
	var err error
	for began := time.Now(); ; time.Sleep(5 * time.Millisecond) {
		if err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); !errors.Is(err, syscall.EWOULDBLOCK) {
			break
		}
		if pid := readPID(file); isRunning(pid) || time.Since(began) > orphanPatience {
			return LockedError{Dir: filepath.Dir(file.Name()), PID: pid}
		}
	}
	if err != nil {
		return fmt.Errorf("locking %s: %w", file.Name(), err)
	}
	if err := file.Truncate(0); err != nil {
		return err
	}
	_, err = file.WriteString(strconv.Itoa(os.Getpid()))
	return err
}

// Release gives the folder up.
func (l *Lock) Release() { _ = l.file.Close() }

// kept stops the collector from closing locks that nothing else refers to.
var kept sync.Map

// KeepUntilExit holds the folder for the rest of the process's life.
func (l *Lock) KeepUntilExit() { kept.Store(l, true) }

// Holder says whether a process holds dir, and which. pid is zero for an instant after it has taken the lock.
func Holder(dir string) (pid int, held bool) {
	file, err := os.Open(filepath.Join(dir, lockName))
	if err != nil {
		return 0, !errors.Is(err, fs.ErrNotExist)
	}
	defer func() { _ = file.Close() }()
	if syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) == nil {
		return 0, false
	}
	return readPID(file), true
}

func isRunning(pid int) bool { return pid > 0 && !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) }

func readPID(file *os.File) int {
	text, _ := io.ReadAll(io.NewSectionReader(file, 0, 32))
	pid, _ := strconv.Atoi(string(text))
	return pid
}
