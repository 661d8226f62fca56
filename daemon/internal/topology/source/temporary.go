package source

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"rainband/daemon/internal/topology"
	"rainband/multilang/component"
)

// unpack makes Dir a temporary folder, which fill fills.
func (o *opener) unpack(fill func(dir string) error) error {
	dir, err := os.MkdirTemp("", "rainband-unpacked-")
	if err != nil {
		return err
	}
	if err := fill(dir); err != nil {
		_ = os.RemoveAll(dir)
		return err
	}
	unpacked := modificationTimes(dir)
	o.loaded.Dir, o.loaded.Temporary = dir, true
	o.loaded.Close = func() {
		for path, modified := range modificationTimes(dir) {
			if !modified.Equal(unpacked[path]) {
				_, _ = fmt.Fprintf(o.Stderr, "The folder %s is kept, since the topology wrote %q there.\n", dir, path)
				return
			}
		}
		_ = os.RemoveAll(dir)
	}
	return nil
}

// byproducts are what interpreters and installers leave in a folder. They are nobody's results.
var byproducts = []string{"__pycache__", "node_modules", "Gemfile.lock", "package-lock.json"}

func modificationTimes(dir string) map[string]time.Time {
	times := map[string]time.Time{}
	_ = fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		isByproduct := slices.Contains(byproducts, entry.Name())
		if isByproduct && entry.IsDir() {
			return fs.SkipDir
		}
		if info, err := entry.Info(); err == nil && !isByproduct && info.Mode().IsRegular() {
			times[path] = info.ModTime()
		}
		return nil
	})
	return times
}

// WriteOutputsIn makes the relative paths that built-ins write start in dir, if Dir is temporary.
func (l Loaded) WriteOutputsIn(dir string, catalogue []component.Builtin) {
	if !l.Temporary {
		return
	}
	for _, c := range l.Topology.Components {
		builtin, _ := topology.FindBuiltin(catalogue, c)
		for _, option := range builtin.Options {
			path := c.With.Text(option.Name)
			if option.Type == component.OutputPath && path != "" && path != "-" && !filepath.IsAbs(path) &&
				!strings.HasPrefix(path, "${env:") {
				c.With[option.Name] = filepath.Join(dir, path)
			}
		}
	}
}
