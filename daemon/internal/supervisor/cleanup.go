package supervisor

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"rainband/daemon/internal/bundle"
	"rainband/daemon/internal/config"
	"rainband/daemon/internal/durable"
	"rainband/daemon/internal/sdkpath"
)

// leftovers is where, in a topology's data folder, files are kept that its children wrote beside their code.
const leftovers = "leftovers"

// cleanUp removes the bundles and logs that have been unused for long enough. A folder's time says when it was last in use.
func (s *supervisor) cleanUp() {
	if s.assignments == nil {
		return
	}
	now, used := time.Now(), map[string]bool{}
	for _, t := range s.tenants {
		used[s.folders.bundle(t.assignment)] = true
		used[filepath.Dir(s.folders.bundle(t.assignment))] = true
		used[s.dataDir(t)] = true
		used[s.folders.logsOf(t.assignment.TopologyID)] = true
	}
	sweep := func(parent string, retention time.Duration, remove func(string) error) {
		for _, dir := range subfolders(parent) {
			var err error
			if used[dir] {
				err = os.Chtimes(dir, now, now)
			} else if idleFor(dir, now) >= retention && !strings.HasPrefix(filepath.Base(dir), durable.TempPrefix) {
				err = remove(dir)
			}
			if err != nil {
				s.Log.Warn("cannot clean up", "error", err)
			}
		}
	}
	sweep(s.folders.logs(), config.LogRetention.Get(s.Conf), os.RemoveAll)
	for _, named := range subfolders(s.folders.bundles()) {
		sweep(named, config.BundleRetention.Get(s.Conf), s.retire)
	}
	// Remove refuses a folder that has anything in it.
	for _, named := range slices.Concat(subfolders(s.folders.bundles()), subfolders(s.folders.data(""))) {
		if !used[named] {
			_ = os.Remove(filepath.Join(named, leftovers))
			_ = os.Remove(named)
		}
	}
	s.background.Go(func() {
		if err := sdkpath.Prune(); err != nil {
			s.Log.Warn("cannot clean up", "error", err)
		}
	})
}

func idleFor(dir string, now time.Time) time.Duration {
	info, err := os.Stat(dir)
	if err != nil {
		return 0
	}
	return now.Sub(info.ModTime())
}

// retire moves a bundle away in one step, so that no worker can start in half of it, and then removes
// all of it but what the children wrote.
func (s *supervisor) retire(dir string) error {
	name := filepath.Base(filepath.Dir(dir))
	kept := filepath.Join(s.folders.data(name), leftovers, filepath.Base(dir)+time.Now().UTC().Format("-20060102T150405.000"))
	if err := durable.MkdirAll(filepath.Dir(kept)); err != nil {
		return err
	}
	if err := os.Rename(dir, kept); err != nil {
		return err
	}
	s.background.Go(func() {
		if err := bundle.Prune(kept); err != nil {
			s.Log.Warn("cannot clean up", "error", err)
		} else if _, err := os.Stat(kept); !errors.Is(err, fs.ErrNotExist) {
			s.Log.Info("kept the files that a topology wrote in its own folder", "topology", name, "dir", kept)
		}
	})
	return nil
}
