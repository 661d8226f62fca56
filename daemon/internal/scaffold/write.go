package scaffold

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// InTheWayError lists existing files that differ from those to be written.
type InTheWayError []string

func (e InTheWayError) Error() string {
	return fmt.Sprintf("nothing was written, because these exist already: %s", strings.Join(e, ", "))
}

// Change is one file that was written.
type Change struct {
	Path string
	// Kept is where the file that had this path is now, if there was one.
	Kept string
}

// Add writes the files that dir lacks. If it has any with other content, nothing is written.
func (f Files) Add(dir string) ([]Change, error) {
	if _, different := f.compare(dir); different != nil {
		return nil, InTheWayError(different)
	}
	return f.Replace(dir)
}

// Replace writes the files into dir. One that is there with other content is first renamed.
// The changes are returned even with an error.
func (f Files) Replace(dir string) ([]Change, error) {
	wanted, different := f.compare(dir)
	var changes []Change
	for _, name := range wanted {
		change := Change{Path: filepath.Join(dir, name)}
		if slices.Contains(different, change.Path) {
			change.Kept = unusedName(change.Path + ".orig")
			if err := os.Rename(change.Path, change.Kept); err != nil {
				return changes, err
			}
		}
		if err := create(change.Path, f[name]); err != nil {
			if change.Kept != "" {
				err = errors.Join(err, os.Rename(change.Kept, change.Path))
			}
			return changes, err
		}
		changes = append(changes, change)
	}
	return changes, nil
}

// compare returns the names of the files that dir does not have as they should be, and the paths of those it has.
func (f Files) compare(dir string) (wanted, different []string) {
	for _, name := range slices.Sorted(maps.Keys(f)) {
		path := filepath.Join(dir, name)
		if present, err := os.ReadFile(path); err == nil && bytes.Equal(present, f[name]) {
			continue
		}
		wanted = append(wanted, name)
		if exists(path) {
			different = append(different, path)
		}
	}
	return wanted, different
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func unusedName(path string) string {
	name := path
	for number := 2; exists(name); number++ {
		name = fmt.Sprint(path, ".", number)
	}
	return name
}

// create never replaces a file, and leaves no part of one.
func create(path string, text []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), fs.ModePerm); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
