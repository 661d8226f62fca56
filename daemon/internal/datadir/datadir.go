// Package datadir gives a daemon sole use of a folder, and writes files there that survive a crash.
package datadir

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// Lock makes the folder if need be, and holds it until the result is closed or the process ends.
func Lock(dir string) (io.Closer, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(dir, "lock"), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		err = fmt.Errorf("%s is in use by another daemon; give each its own storm.local.dir", dir)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// ID returns the random name of the daemon that owns a locked folder, made on first use.
func ID(dir string) (string, error) {
	path := filepath.Join(dir, "id")
	saved, err := os.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return string(bytes.TrimSpace(saved)), err
	}
	id := strings.ToLower(rand.Text()[:10])
	return id, WriteFile(path, []byte(id+"\n"))
}

// WriteFile replaces a file with one that only its owner can read. A crash leaves the old or the new.
func WriteFile(path string, data []byte) error {
	file, err := os.CreateTemp(filepath.Dir(path), ".new-*")
	if err != nil {
		return err
	}
	if _, err = file.Write(data); err != nil {
		return errors.Join(err, Discard(file))
	}
	return Publish(file, path)
}

// Publish closes a temporary file and durably moves it to path. On failure it removes the file.
func Publish(file *os.File, path string) error {
	err := errors.Join(file.Sync(), file.Close())
	if err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// Discard closes and removes a temporary file.
func Discard(file *os.File) error {
	return errors.Join(file.Close(), os.Remove(file.Name()))
}
