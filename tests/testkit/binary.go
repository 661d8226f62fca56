// Package testkit runs the real rainband binary from Go tests, in throwaway projects with a private home folder.
package testkit

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// keepBinaries is how long an unused test binary stays on disk.
const keepBinaries = 30 * time.Minute

// Path returns the absolute path of a file in the repository, or with no argument the repository's root.
func Path(elem ...string) string {
	return filepath.Join(repository, filepath.Join(elem...))
}

var repository = findRepository()

// findRepository looks upwards from this file, or, as -trimpath hides where that is, from the folder that the process starts in.
func findRepository() string {
	_, dir, _, _ := runtime.Caller(0)
	if !filepath.IsAbs(dir) {
		dir, _ = os.Getwd() // Without one, the first use of a path fails.
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "tests", "testkit")); err == nil {
			break
		}
	}
	return dir
}

// Binary returns the path of rainband, built from the work tree. RAINBAND_TEST_BINARY names another to test instead.
func Binary(tb testing.TB) string {
	tb.Helper()
	path, err := binary()
	if err != nil {
		tb.Fatal(err)
	}
	return path
}

// BuildBinary is [Binary] for a TestMain.
func BuildBinary() (string, error) { return binary() }

var binary = sync.OnceValues(func() (string, error) {
	if err := dependOnSources(); err != nil {
		return "", err
	}
	if given := os.Getenv("RAINBAND_TEST_BINARY"); given != "" {
		_, err := os.Stat(given)
		return given, err
	}
	return build(Path(".tools", "test-binaries"))
})

// dependOnSources lists every source folder. Go's test cache notes the size and time of each entry of a folder that a
// test opens, so any change to the binary, an SDK or an example makes the test run again.
func dependOnSources() error {
	return filepath.WalkDir(Path(), func(path string, entry fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err != nil || !entry.IsDir() || path == Path() {
			return err
		}
		if name := entry.Name(); strings.HasPrefix(name, ".") || name == "node_modules" || name == "__pycache__" {
			return filepath.SkipDir
		}
		return nil
	})
}

// build keeps dir/rainband up to date, which costs a link only after a change, and returns a copy named by its content,
// so that a later build cannot swap the binary under a running test. Test packages take turns.
func build(dir string) (string, error) {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return "", err
	}
	lock, err := os.Open(dir)
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", err
	}
	latest := filepath.Join(dir, "rainband")
	command := exec.CommandContext(context.Background(), "go", "build", "-o", latest, "./daemon/cmd/rainband")
	command.Dir = Path()
	if out, err := command.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building rainband: %w\n%s", err, out)
	}
	content, err := os.ReadFile(latest)
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256(content)
	home := filepath.Join(dir, fmt.Sprintf("%x", sum[:8]))
	if err := os.MkdirAll(home, 0o750); err != nil {
		return "", err
	}
	pinned := filepath.Join(home, "rainband")
	if err := os.Link(latest, pinned); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	if err := os.Chtimes(home, time.Time{}, time.Now()); err != nil {
		return "", err
	}
	return pinned, removeUnused(dir)
}

func removeUnused(dir string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if info, statErr := entry.Info(); statErr == nil && info.IsDir() && time.Since(info.ModTime()) > keepBinaries {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}
