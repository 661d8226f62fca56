// Package bundles keeps one Nimbus's copies of bundles, and shares them with the other Nimbuses.
package bundles

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"rainband/daemon/internal/bundle"
	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/durable"
)

// Shelf is a folder of whole, checked bundles, each named by its hash. A file's time is when it was last wanted.
type Shelf struct{ inbox, dist string }

// Open returns the shelf in a locked folder, and throws away uploads that a crash cut short.
func Open(dir string) (*Shelf, error) {
	s := &Shelf{inbox: filepath.Join(dir, "inbox"), dist: filepath.Join(dir, "stormdist")}
	return s, errors.Join(os.RemoveAll(s.inbox), durable.MkdirAll(s.inbox), durable.MkdirAll(s.dist))
}

// File opens a bundle. The error matches fs.ErrNotExist if the shelf lacks it.
func (s *Shelf) File(hash string) (*os.File, error) {
	if !bundle.ValidHash(hash) {
		return nil, fs.ErrNotExist
	}
	return os.Open(filepath.Join(s.dist, hash))
}

// Put stores a bundle durably, once it has its hash and would unpack.
func (s *Shelf) Put(hash string, content io.Reader) error {
	if !bundle.ValidHash(hash) {
		return fmt.Errorf("%w: %.80q is not a hash", bundle.ErrRefused, hash)
	}
	arrived := filepath.Join(s.inbox, cluster.RandomID())
	defer os.Remove(arrived)
	if err := bundle.Save(content, hash, arrived); err != nil {
		return err
	}
	file, err := os.Open(arrived)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := bundle.Verify(file); err != nil {
		return err
	}
	return durable.Rename(arrived, filepath.Join(s.dist, hash))
}

// Want says whether the shelf has a bundle, and puts off its expiry.
func (s *Shelf) Want(hash string) bool {
	now := time.Now()
	return bundle.ValidHash(hash) && os.Chtimes(filepath.Join(s.dist, hash), now, now) == nil
}

// Sound is Want, after reading the bundle to see that the disk has not damaged it.
func (s *Shelf) Sound(hash string) bool {
	file, err := s.File(hash)
	if err != nil {
		return false
	}
	defer file.Close()
	got, err := bundle.Hash(file)
	return err == nil && got == hash && s.Want(hash)
}

// Sweep removes the bundles that are not in use and were last wanted before a time.
func (s *Shelf) Sweep(inUse map[string]bool, before time.Time) error {
	entries, err := os.ReadDir(s.dist)
	for _, entry := range entries {
		if info, gone := entry.Info(); gone == nil && !inUse[entry.Name()] && info.ModTime().Before(before) {
			err = errors.Join(err, os.Remove(filepath.Join(s.dist, entry.Name())))
		}
	}
	return err
}
