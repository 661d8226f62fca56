// Package cache lets processes share folders that can be made again, and removes those that none has used for long.
//
// A folder's time says when it was last in use. Its users also hold a shared lock on the folder itself, so
// that it stays whatever the clock does. Where the file system has no such locks, nothing is removed.
package cache

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	// touchInterval is how often a process marks the folders that it holds as in use.
	touchInterval = 10 * time.Minute
	// doomedPrefix starts the name of a folder that is being removed.
	doomedPrefix = ".removing-"
)

// held has the locked folders of this process, by path.
var held sync.Map

// Hold makes dir if need be, and keeps [Prune] from it until this process ends. It says whether dir is new.
func Hold(dir string) (made bool, err error) {
	for {
		if known, holding := held.Load(dir); holding && isAt(known.(*os.File), dir) {
			return made, nil
		}
		_, err := os.Stat(dir)
		made = made || err != nil
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return false, err
		}
		folder, err := os.Open(dir)
		if errors.Is(err, fs.ErrNotExist) {
			continue // It has just been pruned.
		}
		if err != nil {
			return false, err
		}
		for errors.Is(syscall.Flock(int(folder.Fd()), syscall.LOCK_SH), syscall.EINTR) {
			continue
		}
		if old, holding := held.Swap(dir, folder); holding {
			_ = old.(*os.File).Close()
		}
		keepTouching(dir, folder)
	}
}

func keepTouching(dir string, folder *os.File) {
	if known, _ := held.Load(dir); known == folder {
		_ = os.Chtimes(dir, time.Time{}, time.Now()) // A cache that cannot be written cannot be pruned either.
		time.AfterFunc(touchInterval, func() { keepTouching(dir, folder) })
	}
}

func isAt(folder *os.File, dir string) bool {
	opened, openedErr := folder.Stat()
	named, namedErr := os.Stat(dir)
	return openedErr == nil && namedErr == nil && os.SameFile(opened, named)
}

// Prune removes the folders in parent that no process holds, or has held within the retention.
func Prune(parent string, retention time.Duration) (err error) {
	entries, _ := os.ReadDir(parent) // It need not exist.
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		dir := filepath.Join(parent, entry.Name())
		if strings.HasPrefix(entry.Name(), doomedPrefix) {
			err = errors.Join(err, os.RemoveAll(dir))
		} else if doomed := filepath.Join(parent, doomedPrefix+entry.Name()); retire(dir, doomed, retention) {
			err = errors.Join(err, os.RemoveAll(doomed))
		}
	}
	return err
}

// retire renames a folder if it is unused, so that nobody can find half of it.
func retire(dir, doomed string, retention time.Duration) bool {
	folder, err := os.Open(dir)
	if err != nil {
		return false
	}
	defer folder.Close()
	if syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil {
		return false
	}
	info, err := folder.Stat()
	return err == nil && time.Since(info.ModTime()) >= retention && isAt(folder, dir) && os.Rename(dir, doomed) == nil
}
