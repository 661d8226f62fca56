package file

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"rainband/daemon/internal/durable"
	"rainband/shell-adapters/lines"
)

// appender adds whole lines to a file that other tasks, in any process, may be adding to.
type appender struct {
	file *os.File
	// regular is false for a device or named pipe, which can be neither mended nor synced.
	regular bool
	// blocked, if set, is called when a wait for the lock has lasted lockPatience.
	blocked func()
}

const lockPatience = 5 * time.Second

func openAppender(path string) (*appender, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|syscall.O_NONBLOCK, 0)
		if errors.Is(err, syscall.ENXIO) {
			err = errors.New("nothing is reading from it")
		}
		if err != nil {
			return nil, err
		}
		return &appender{file: file}, nil
	}
	if err := makeFolder(filepath.Dir(path)); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return nil, err
	}
	if err := durable.Sync(filepath.Dir(path)); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &appender{file: file, regular: true}, nil
}

// makeFolder is os.MkdirAll, with each new folder made durable in its parent.
func makeFolder(path string) error {
	if _, err := os.Stat(path); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	if err := makeFolder(filepath.Dir(path)); err != nil {
		return err
	}
	if err := os.MkdirAll(path, 0o777); err != nil {
		return err
	}
	return durable.Sync(filepath.Dir(path))
}

func (a *appender) append(text []byte) error {
	// Where a pipe or device cannot be locked, there is nothing better to do than write.
	if err := a.lockExclusive(); err != nil && a.regular {
		return err
	}
	defer func() { _ = a.lock(syscall.LOCK_UN) }()
	if a.regular {
		if err := a.mendTail(); err != nil {
			return err
		}
	}
	_, err := a.file.Write(text)
	if err != nil && a.regular {
		_ = a.mendTail() // if this fails too, the next write tries again
	}
	return err
}

// lockExclusive waits for as long as another writer has the file. Taking the lock from a frozen one is not safe: on
// waking, it would go on with its write.
func (a *appender) lockExclusive() error {
	if err := a.lock(syscall.LOCK_EX | syscall.LOCK_NB); !errors.Is(err, syscall.EWOULDBLOCK) {
		return err
	}
	if a.blocked != nil {
		defer time.AfterFunc(lockPatience, a.blocked).Stop()
	}
	return a.lock(syscall.LOCK_EX)
}

func (a *appender) lock(how int) error {
	raw, err := a.file.SyscallConn()
	if err != nil {
		return err
	}
	var lockErr error
	err = raw.Control(func(fd uintptr) { lockErr = syscall.Flock(int(fd), how) })
	return errors.Join(err, lockErr)
}

// mendTail makes the file end with a whole line. An unfinished JSON object is a torn write, which was
// never acked, and is cut off. Anything else is somebody's data, and gets its newline.
func (a *appender) mendTail() error {
	info, err := a.file.Stat()
	if err != nil {
		return err
	}
	start, err := lines.TailStart(a.file, info.Size())
	if err != nil || start == info.Size() {
		return err
	}
	if isTornObject(io.NewSectionReader(a.file, start, info.Size()-start)) {
		return a.file.Truncate(start)
	}
	_, err = a.file.WriteString("\n")
	return err
}

func isTornObject(tail *io.SectionReader) bool {
	var first [1]byte
	if _, err := tail.ReadAt(first[:], 0); err != nil || first[0] != '{' {
		return false
	}
	return errors.Is(json.NewDecoder(tail).Decode(new(struct{})), io.ErrUnexpectedEOF)
}

func (a *appender) sync() error {
	if !a.regular {
		return nil
	}
	return a.file.Sync()
}

func (a *appender) close() error { return a.file.Close() }
