package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"
)

// binaryName is the one executable file of an archive.
const binaryName = "rainband"

// files is contents by path. It has no owners, modes or times, which differ between checkouts.
type files map[string][]byte

// add copies files and folders of a tree to the same paths below a folder.
func (f files) add(below string, tree fs.FS, names ...string) (err error) {
	for _, name := range names {
		err = errors.Join(err, fs.WalkDir(tree, name, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				f[path.Join(below, name)], err = fs.ReadFile(tree, name)
			}
			return err
		}))
	}
	return err
}

func (f files) write(dir string) error {
	for name, text := range f {
		file := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			return err
		}
		// Packagers record a file's mode, so the umask must not decide it.
		if err := errors.Join(os.WriteFile(file, text, 0o644), os.Chmod(file, 0o644)); err != nil {
			return err
		}
	}
	return nil
}

// archive is a .tar.gz with the files in one folder.
func (f files) archive(folder string, date time.Time) ([]byte, error) {
	var out bytes.Buffer
	compressed := gzip.NewWriter(&out)
	archive := tar.NewWriter(compressed)
	for _, name := range slices.Sorted(maps.Keys(f)) {
		header := tar.Header{Name: path.Join(folder, name), Mode: 0o644, Size: int64(len(f[name])), ModTime: date}
		if name == binaryName {
			header.Mode = 0o755
		}
		if err := archive.WriteHeader(&header); err != nil {
			return nil, err
		}
		if _, err := archive.Write(f[name]); err != nil {
			return nil, err
		}
	}
	err := errors.Join(archive.Close(), compressed.Close())
	return out.Bytes(), err
}
