package bundle

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"

	"rainband/daemon/internal/durable"
)

// Install unpacks an archive as the new folder dir. The folder appears whole and on disk or not at
// all, and only if the archive has the hash given.
func Install(r io.Reader, hash, dir string) error {
	parent := filepath.Dir(dir)
	if err := durable.MkdirAll(parent); err != nil {
		return err
	}
	staging, err := os.MkdirTemp(parent, durable.TempPrefix)
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(staging) }()
	digest := sha256.New()
	if _, err := Unpack(io.TeeReader(r, digest), staging); err != nil {
		return err
	}
	if got := hex.EncodeToString(digest.Sum(nil)); got != hash {
		return wrongHash(got, hash)
	}
	if err := durable.SyncTree(staging); err != nil {
		return err
	}
	return durable.Rename(staging, dir)
}

// Prune removes an unpacked bundle, but for the files that were written or changed since it was
// unpacked. If there are none, dir itself is removed.
func Prune(dir string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		err = errors.Join(err, pruneEntry(filepath.Join(dir, entry.Name()), entry))
	}
	if err != nil {
		return err
	}
	if err := os.Remove(dir); !errors.Is(err, syscall.ENOTEMPTY) {
		return err
	}
	return nil
}

func pruneEntry(path string, entry os.DirEntry) error {
	if entry.Name() == "__pycache__" {
		return os.RemoveAll(path)
	}
	if entry.IsDir() {
		return Prune(path)
	}
	info, err := entry.Info()
	if err != nil || info.Mode().IsRegular() && !info.ModTime().Equal(unpackedTime) {
		return err
	}
	return os.Remove(path)
}
