// Package watch notices changes to the code in a project's folder. It polls, which works on every
// file system and whichever way an editor saves.
package watch

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"rainband/daemon/internal/bundle"
)

const interval = 200 * time.Millisecond

// Only code is watched, or a topology would restart on its own output.
var (
	codeEndings = strings.Fields(".yaml .yml .toml .py .js .mjs .cjs .ts .mts .rb .go .sh .bash .zsh .awk .sed .jq .pl .php .lua .R .sql")
	codeNames   = []string{"requirements.txt", "package.json", "package-lock.json", "Gemfile", "go.mod", bundle.IgnoreFile}
)

type stamp struct {
	changed, size int64
	mode          fs.FileMode
}

// Snapshot is the state of a folder's code at one moment.
type Snapshot struct {
	dir   string
	files map[string]stamp
}

// Take looks at source files and executables, but for hidden files and whatever a bundle leaves out.
func Take(dir string) Snapshot {
	excluded, _ := bundle.Excluder(dir) // Faulty rules exclude nothing, and are for `bundle` to report.
	folder, files := os.DirFS(dir), map[string]stamp{}
	_ = fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return nil //nolint:nilerr // What cannot be read counts as absent.
		}
		named := slices.Contains(codeNames, entry.Name())
		skipped := !named && strings.HasPrefix(entry.Name(), ".") || excluded(name, entry.IsDir())
		if skipped && entry.IsDir() {
			return fs.SkipDir
		}
		if info, err := fs.Stat(folder, name); err == nil && !skipped && info.Mode().IsRegular() &&
			(named || slices.Contains(codeEndings, path.Ext(name)) || path.Ext(name) == "" && info.Mode()&0o111 != 0) {
			files[name] = stamp{info.ModTime().UnixNano(), info.Size(), info.Mode()}
		}
		return nil
	})
	return Snapshot{dir, files}
}

// Await returns the name of a changed file once the folder has come to rest, or "" if ctx ends first.
func (s Snapshot) Await(ctx context.Context) string {
	for last, pause := s, interval; ; {
		select {
		case <-ctx.Done():
			return ""
		case <-time.After(pause):
		}
		began := time.Now()
		now := Take(s.dir)
		if name := s.difference(now); name != "" && maps.Equal(last.files, now.files) {
			return name
		}
		// A huge folder is looked at less often, and never takes more than a tenth of a core.
		last, pause = now, max(interval, 10*time.Since(began))
	}
}

func (s Snapshot) difference(other Snapshot) string {
	for _, files := range []map[string]stamp{other.files, s.files} {
		for name := range files {
			if s.files[name] != other.files[name] {
				return name
			}
		}
	}
	return ""
}
