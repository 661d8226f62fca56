// Package durable writes files so that a crash leaves the old content or the new and never a part,
// and locks data directories. What it creates is private to the user.
package durable

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"
)

// TempPrefix starts the name of a file that is not yet committed. A crash may leave one behind.
const TempPrefix = ".partial-"

// File is a file that has no name until it is committed.
type File struct {
	*os.File
}

// Create starts a file in dir, which it makes if need be. The caller defers Discard.
func Create(dir string) (*File, error) {
	if err := MkdirAll(dir); err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(dir, TempPrefix)
	if err != nil {
		return nil, err
	}
	return &File{file}, nil
}

// Commit closes the file and names it path, on the same file system, replacing what was there.
func (f *File) Commit(path string) error { return f.commit(path, Rename) }

// CommitNew is Commit, but fails with [fs.ErrExist] if path exists, even if another process is racing for it.
func (f *File) CommitNew(path string) error {
	return f.commit(path, func(from, to string) error {
		if err := os.Link(from, to); err != nil {
			return err
		}
		return Sync(filepath.Dir(to))
	})
}

func (f *File) commit(path string, name func(from, to string) error) error {
	if err := errors.Join(f.Sync(), f.Close()); err != nil {
		return err
	}
	return name(f.Name(), path)
}

// Discard removes the file's temporary name. It does no harm after a commit.
func (f *File) Discard() {
	_ = f.Close()
	_ = os.Remove(f.Name())
}

// WriteFile replaces the content of path, making its folder if need be.
func WriteFile(path string, data []byte) error {
	file, err := Create(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer file.Discard()
	if _, err := file.Write(data); err != nil {
		return err
	}
	return file.Commit(path)
}

// Rename moves a file or folder, and returns once the new name is on disk.
func Rename(from, to string) error {
	if err := os.Rename(from, to); err != nil {
		return err
	}
	return Sync(filepath.Dir(to))
}

// MkdirAll makes a folder and its parents, and returns once their names are on disk.
func MkdirAll(dir string) error {
	if info, err := os.Stat(dir); err == nil && info.IsDir() {
		return nil
	}
	parent := filepath.Dir(dir)
	if parent != dir {
		if err := MkdirAll(parent); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return Sync(parent)
}

// SyncTree returns once everything under dir is on disk.
func SyncTree(dir string) error {
	// Syncs that overlap share one commit of the file system's journal.
	const overlap = 16
	var syncs errgroup.Group
	syncs.SetLimit(overlap)
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && (entry.IsDir() || entry.Type().IsRegular()) {
			syncs.Go(func() error { return Sync(path) })
		}
		return err
	})
	return errors.Join(err, syncs.Wait())
}

// RemovePartial deletes what crashes left uncommitted in dir. The caller holds the lock that covers dir.
func RemovePartial(dir string) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if partial, _ := filepath.Match(TempPrefix+"*", entry.Name()); partial {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}

// Sync returns once a file's content, or a folder's names, are on disk.
func Sync(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
