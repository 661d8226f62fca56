package deps

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// source is what an installation is made from.
type source interface {
	// hash names the installation for one runtime.
	hash(runtime string) (string, error)
	// stage puts the files in the site's folder.
	stage(at *site) error
}

// vendored is the path of an archive that Vendor made.
type vendored string

func (v vendored) hash(runtime string) (string, error) {
	sum := sha256.New()
	sum.Write([]byte(runtime))
	err := copyFile(sum, string(v))
	return shortHash(sum.Sum(nil)), err
}

func (v vendored) stage(at *site) error {
	if err := os.MkdirAll(at.dir, 0o700); err != nil {
		return err
	}
	_, err := at.runIn(at.dir, "tar", "--no-same-owner", "-xzf", string(v))
	return err
}

// projectFiles is files and folders, relative to dir or absolute. Missing ones are the installer's to report.
type projectFiles struct {
	dir   string
	paths []string
}

func (p projectFiles) hash(runtime string) (string, error) {
	sum := sha256.New()
	sum.Write([]byte(runtime))
	err := p.walk(func(name, path string, info fs.FileInfo) error {
		sum.Write(fmt.Appendf(nil, "%q %d %t\n", name, info.Size(), info.Mode()&0o100 != 0))
		return copyFile(sum, path)
	})
	return shortHash(sum.Sum(nil)), err
}

func (p projectFiles) stage(at *site) error {
	depth := 1
	for _, path := range p.paths {
		depth = max(depth, strings.Count(filepath.Clean(path)+"/", "../"))
	}
	work := filepath.Join(stagedFolder, strings.Repeat("_/", depth))
	if err := os.MkdirAll(filepath.Join(at.dir, work), 0o700); err != nil {
		return err
	}
	if err := os.Symlink(work, filepath.Join(at.dir, workLink)); err != nil {
		return err
	}
	return p.walk(func(name, path string, info fs.FileInfo) error {
		if filepath.IsAbs(name) {
			return nil
		}
		if err := os.MkdirAll(filepath.Dir(at.work(name)), 0o700); err != nil {
			return err
		}
		copied, err := os.OpenFile(at.work(name), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, info.Mode().Perm()|0o600)
		if err != nil {
			return err
		}
		return errors.Join(copyFile(copied, path), copied.Close())
	})
}

// clutter matches what tools and runs leave in a folder. It is no part of a package, and must not change its hash.
var clutter = []string{".git", ".venv", "venv", "node_modules", "__pycache__", "*.egg-info", ".*_cache", ".rainband*", "*.rbundle"}

// runOutput is clutter too, where the topology's folder is itself a package.
var runOutput = []string{"*.jsonl", "*.log"}

// walk visits each regular file, in a fixed order, following links.
func (p projectFiles) walk(visit func(name, path string, info fs.FileInfo) error) error {
	var descend func(name string, above []fs.FileInfo) error
	descend = func(name string, above []fs.FileInfo) error {
		path := locate(p.dir, name)
		info, err := os.Stat(path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil:
			return err
		case info.Mode().IsRegular():
			return visit(name, path, info)
		case !info.IsDir() || slices.ContainsFunc(above, func(other fs.FileInfo) bool { return os.SameFile(info, other) }):
			return nil
		}
		entries, err := os.ReadDir(path)
		for _, entry := range entries {
			if err == nil && !matchesAny(clutter, entry.Name()) && (name != "." || !matchesAny(runOutput, entry.Name())) {
				err = descend(filepath.Join(name, entry.Name()), append(above, info))
			}
		}
		return err
	}
	for _, path := range p.paths {
		if err := descend(filepath.Clean(path), nil); err != nil {
			return err
		}
	}
	return nil
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := filepath.Match(pattern, name)
		return matched
	})
}

// locate resolves a path that starts in dir.
func locate(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

func copyFile(into io.Writer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(into, file)
	return errors.Join(err, file.Close())
}

// readText returns a manifest's text, without any byte order mark.
func readText(path string) (string, error) {
	text, err := os.ReadFile(path)
	return strings.TrimPrefix(string(text), "\uFEFF"), err
}

func shortHash(sum []byte) string { return fmt.Sprintf("%x", sum[:12]) }
