// Package source turns the PATH of a command into a topology and the folder in which its children start.
// PATH is a folder, a topology file, a Flux file, a jar, a bundle, or a program that prints a topology.
package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rainband/daemon/internal/bundle"
	"rainband/daemon/internal/topology"
	"rainband/daemon/internal/topology/flux"
	"rainband/daemon/internal/yamlfile"
)

// Options is what a command line says besides the PATH.
type Options struct {
	// Options goes to the loader, with Dir and Name filled in.
	topology.Options
	Flux FluxOptions
	// ProgramEnv returns the environment of a program in dir that prints a topology.
	ProgramEnv func(ctx context.Context, dir string) ([]string, error)
	// Stderr takes notes for the user.
	Stderr io.Writer
}

// Loaded is a topology with its files.
type Loaded struct {
	Topology *topology.Topology
	// Dir is the absolute path of the folder in which children start.
	Dir string
	// Temporary says that Dir was unpacked from an archive.
	Temporary bool
	// Close removes a temporary Dir, unless something was written into it.
	Close func()

	// file is the topology file in Dir. If there is none, tree is what one would say.
	file string
	tree *yamlfile.Node
}

// Entry returns the topology file for a bundle of Dir, relative to that. If Dir holds no such file, it
// writes one into overlay, which the bundle must include.
func (l Loaded) Entry(overlay string) (string, error) {
	if l.file != "" {
		return l.file, nil
	}
	named := *l.tree
	named.Pairs = slices.Clone(named.Pairs)
	named.Set("name", yamlfile.NewText(named.Place, l.Topology.Name))
	data, err := yamlfile.Marshal(&named)
	if err != nil {
		return "", err
	}
	const generated = "rainband-topology.yaml"
	return generated, os.WriteFile(filepath.Join(overlay, generated), data, 0o600)
}

// Open loads the topology at path.
func Open(ctx context.Context, path string, options Options) (Loaded, error) {
	o := &opener{Options: options, loaded: Loaded{Close: func() {}}}
	err := o.open(ctx, path)
	if err == nil {
		err = o.checkFluxFlags(path)
	}
	if err == nil {
		o.Dir = o.loaded.Dir
		o.loaded.Topology = topology.Decode(&o.report, o.loaded.tree, o.Options.Options)
		err = o.report.Err()
	}
	for _, note := range o.report.Notes {
		_, _ = fmt.Fprintln(o.Stderr, note)
	}
	if err != nil {
		o.loaded.Close()
		return Loaded{}, err
	}
	return o.loaded, nil
}

// opener holds the state of one Open. Each of its open methods sets the Dir and the tree of loaded.
type opener struct {
	Options
	report yamlfile.Report
	loaded Loaded
	isFlux bool
}

func (o *opener) open(ctx context.Context, path string) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("there is no file or folder %s", path)
	case err != nil:
		return err
	case info.IsDir():
		return o.openFolder(path)
	case !info.Mode().IsRegular():
		o.loaded.Dir = o.WorkDir
		return o.openStream(path)
	case bundle.Is(path):
		return o.openBundle(path)
	case strings.EqualFold(filepath.Ext(path), ".jar"):
		return o.openJar(path)
	}
	if argv := programCommand(path, info); argv != nil {
		return o.openProgram(ctx, path, argv)
	}
	return o.openFile(path, path)
}

const usualFile = "topology.yaml"

func (o *opener) openFolder(dir string) error {
	for _, name := range []string{usualFile, "topology.yml"} {
		if path := filepath.Join(dir, name); exists(path) {
			return o.openFile(path, path)
		}
	}
	// A converted streamparse project keeps its topology with its code.
	if path := filepath.Join(dir, "src", usualFile); exists(path) && exists(filepath.Join(dir, "config.json")) {
		return o.openFile(path, path)
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	var others []string
	for _, entry := range entries {
		if name := entry.Name(); isYAML(name) || strings.HasPrefix(strings.ToLower(name), "topology.") {
			others = append(others, filepath.Join(dir, name))
		}
	}
	fix := "start a project with `rainband init`"
	if len(others) > 0 {
		fix = "name the file instead: " + strings.Join(others, " or ")
	} else if exists(filepath.Join(dir, "project.clj")) {
		fix = "convert a streamparse project with `rainband init --from`"
	}
	return fmt.Errorf("the folder %s has no %s; %s", dir, usualFile, fix)
}

// openFile reads a topology or Flux file, which messages call shown.
func (o *opener) openFile(path, shown string) error {
	data, err := yamlfile.ReadFile(path)
	if err != nil {
		return err
	}
	if o.loaded.Dir, err = filepath.Abs(filepath.Dir(path)); err != nil {
		return err
	}
	if flux.Is(data) {
		return o.openFlux(flux.File{Name: shown, Data: data}, filepath.Dir(path))
	}
	o.loaded.file, o.loaded.tree = filepath.Base(path), o.report.Parse(shown, data, yamlfile.Strict)
	return nil
}

// openStream reads a topology from a pipe, such as /dev/stdin.
func (o *opener) openStream(path string) error {
	data, err := yamlfile.ReadFile(path)
	if err == nil {
		o.loaded.tree = o.report.Parse(path, data, yamlfile.Strict)
	}
	return err
}

func (o *opener) openBundle(path string) error {
	var manifest bundle.Manifest
	err := o.unpack(func(dir string) (err error) {
		manifest, err = bundle.UnpackFile(path, dir)
		return err
	})
	if err != nil {
		return err
	}
	o.Name = stem(path)
	if manifest.Entry == "" {
		manifest.Entry = usualFile
	}
	if !filepath.IsLocal(manifest.Entry) || !exists(filepath.Join(o.loaded.Dir, manifest.Entry)) {
		return fmt.Errorf("the bundle %s does not hold its topology file, %q", path, manifest.Entry)
	}
	return o.openFile(filepath.Join(o.loaded.Dir, manifest.Entry), path+"/"+manifest.Entry)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isYAML(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".flux"}, strings.ToLower(filepath.Ext(name)))
}

// stem is a file's name without its folder and ending.
func stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }
