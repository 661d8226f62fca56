package durable

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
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

// LockDir makes dir if need be and takes its lock, or fails at once with a [LockedError].
func LockDir(dir string) (*Lock, error) {
	if err := MkdirAll(dir); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(dir, "lock"), os.O_RDWR|os.O_CREATE, 0o600)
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
	err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		holder, _ := io.ReadAll(file)
		pid, _ := strconv.Atoi(string(holder))
		return LockedError{Dir: filepath.Dir(file.Name()), PID: pid}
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
