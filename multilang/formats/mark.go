package formats

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

const markPrefix = "rainband-format-"

// Mark is the version as one word, for a place that has no field for it.
func (f Format) Mark() string { return markPrefix + strconv.Itoa(f.Version) }

// CheckMark reports whether text is a mark, and refuses that of a newer version.
func (f Format) CheckMark(what, text string) (isMark bool, err error) {
	digits, hasPrefix := strings.CutPrefix(strings.TrimSpace(text), markPrefix)
	found, err := strconv.ParseUint(digits, 10, 64)
	if !hasPrefix || (err != nil && found != math.MaxUint64) {
		return false, nil
	}
	return true, f.Check(what, found)
}

// CheckFolder refuses a folder that holds a newer mark. The folder need not exist.
func (f Format) CheckFolder(dir string) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if _, newer := f.CheckMark(dir, entry.Name()); newer != nil {
			return newer
		}
	}
	return err
}

// MarkFolder is CheckFolder for the holder of the folder's lock, and leaves an empty file named by the
// mark. A name, unlike content, cannot be torn by a crash.
func (f Format) MarkFolder(dir string) error {
	if err := f.CheckFolder(dir); err != nil {
		return err
	}
	mark, err := os.OpenFile(filepath.Join(dir, f.Mark()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	folder, err := os.Open(dir)
	if err == nil {
		err = errors.Join(folder.Sync(), folder.Close())
	}
	return errors.Join(err, mark.Close())
}
