// Package source turns the PATH of a command into a topology and the folder in which its children start.
package source

import (
	"context"
	"path/filepath"

	"os"
	"rainband/daemon/internal/topology"
	"rainband/daemon/internal/yamlfile"
)

// Options is what a command line says besides the PATH. Dir is ignored.
type Options struct {
	topology.Options
}

// Loaded is a topology with its files.
type Loaded struct {
	Topology *topology.Topology
	// Dir is the absolute path of the folder in which children start.
	Dir string
	// Notes are for the user to see once.
	Notes []string
	// Close releases Dir.
	Close func()
	entry string
}

// Entry returns the topology file for a bundle of Dir, relative to that. If Dir holds no such file, it
// writes one into overlay, which the bundle must include.
func (l Loaded) Entry(_ string) (string, error) { return l.entry, nil }

// Open loads the topology at path.
func Open(_ context.Context, path string, options Options) (Loaded, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, "topology.yaml")
	}
	data, err := yamlfile.ReadFile(path)
	if err != nil {
		return Loaded{}, err
	}
	if options.Dir, err = filepath.Abs(filepath.Dir(path)); err != nil {
		return Loaded{}, err
	}
	top, notes, err := topology.Load(path, data, options.Options)
	return Loaded{Topology: top, Dir: options.Dir, Notes: notes, Close: func() {}, entry: filepath.Base(path)}, err
}
