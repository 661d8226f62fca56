// Package files fits a topology's files to a cluster, where each file is on one machine.
package files

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/topology"
	"rainband/multilang/component"
)

// Folder is the topology's folder on the machine that submits it.
type Folder struct {
	Dir string
	// Bundled says whether the bundle holds a path relative to Dir.
	Bundled func(path string) bool
	// Local says that the cluster is this machine, so that its tasks can read a file where it is.
	Local bool
	// Temporary says that Dir is an unpacked bundle, which will be gone when they do.
	Temporary bool
}

// Fit returns a version, without its bundle, in which every path means the same wherever its task
// runs. An input is in the bundle, shared, placed or local. An output is shared, or keeps its task on one
// machine; see also [AnchorOutputs]. The error lists all that does not fit.
func Fit(top *topology.Topology, builtins []component.Builtin, folder Folder) (cluster.Version, error) {
	fitted := *top
	fitted.Components = nil
	version := cluster.Version{Topology: &fitted, Sticky: map[string]string{}}
	var faults []error
	for _, original := range top.Components {
		c := *original
		c.With = maps.Clone(c.With)
		fitted.Components = append(fitted.Components, &c)
		if c.Pipe != nil && c.Role == topology.Spout {
			version.Sticky[c.ID] = "it spools its command's output"
		}
		builtin, _ := topology.FindBuiltin(builtins, &c)
		if builtin.Pinned != "" {
			version.Sticky[c.ID] = builtin.Pinned
		}
		if builtin.StartsAtEnd != nil && builtin.StartsAtEnd(c.With) {
			version.NeedsPositions = true
		}
		if ends(&c, builtin) {
			version.Finite = append(version.Finite, c.ID)
		}
		for _, option := range builtin.Options {
			sticky, err := folder.fitOption(&c, option)
			if err != nil {
				faults = append(faults, fmt.Errorf("%s %s: %w", c.Role, c.ID, err))
			} else if sticky != "" {
				version.Sticky[c.ID] = sticky
			}
		}
	}
	return version, errors.Join(faults...)
}

// ends says whether a component is a built-in spout that could follow its input, and does not.
func ends(c *topology.Component, builtin component.Builtin) bool {
	return c.Role == topology.Spout && !c.With.Bool("follow") && slices.ContainsFunc(builtin.Options, func(option component.Option) bool {
		return option.Name == "follow" || option.Type == component.InputPath
	})
}

// fitOption may rewrite a path. It says why, if the component must then stay on one machine.
func (f Folder) fitOption(c *topology.Component, option component.Option) (sticky string, err error) {
	path := c.With.Text(option.Name)
	switch {
	case path == "":
	case option.Type == component.InputPath:
		c.With[option.Name], sticky, err = f.fitInput(c, path)
	case option.Type == component.OutputPath:
		sticky, err = fitOutput(c, path)
	}
	return sticky, err
}

// isOutside says whether a path is absolute, or begins with a variable of the task's machine.
func isOutside(path string) bool { return filepath.IsAbs(path) || strings.HasPrefix(path, "${env:") }

func (f Folder) fitInput(c *topology.Component, path string) (fitted, sticky string, err error) {
	switch outside := isOutside(path); {
	case slices.Contains([]string{"-", "/dev/stdin", "/dev/fd/0"}, path):
		return "", "", errors.New("a task on a cluster has no stdin to read; name a file, or use `pipe:` with a command")
	case outside && c.With.Bool("shared"):
		return path, "", nil
	case outside && len(c.Placement) > 0:
		return path, "it reads " + path, nil
	}
	if f.readsInPlace(c, path) {
		if !isOutside(path) {
			path = filepath.Join(f.Dir, path)
		}
		return path, "it reads " + path, nil
	}
	if relative := f.relative(path); f.Bundled(relative) {
		if !f.Local && isFollowed(c, path) {
			return "", "", fmt.Errorf("the bundle's copy of %s would never grow; to follow it, give its full path with `shared: true` or `placement`", path)
		}
		return relative, "", nil
	}
	if !isOutside(path) {
		return "", "", fmt.Errorf("%s is not in the bundle, which holds the topology's folder without what .rainbandignore "+
			"leaves out; bring it in, or give its full path with `shared: true` or `placement`", path)
	}
	return "", "", fmt.Errorf("%s is not in the bundle, so the machine that runs the task may not have it. Move it into the "+
		"topology's folder; or add `shared: true` under `with` if every machine sees the same file there; "+
		"or name its machine with `placement: {host: NAME}`", path)
}

// readsInPlace says whether a local cluster reads an input where it is: one from outside the folder,
// or one that is followed, since a bundle's copy would never grow.
func (f Folder) readsInPlace(c *topology.Component, path string) bool {
	if strings.HasPrefix(path, "${env:") || !filepath.IsLocal(f.relative(path)) {
		return f.Local && (isOutside(path) || !f.Temporary)
	}
	return f.Local && !f.Temporary && isFollowed(c, path)
}

func isFollowed(c *topology.Component, path string) bool {
	return c.With.Bool("follow") && path == c.With.Text("path")
}

func (f Folder) relative(path string) string {
	if relative, err := filepath.Rel(f.Dir, path); err == nil {
		return relative
	}
	return path
}

func fitOutput(c *topology.Component, path string) (sticky string, err error) {
	switch outside := isOutside(path); {
	case outside && c.With.Bool("shared"):
		return "", nil
	case outside:
		return "it writes " + path, nil
	case !filepath.IsLocal(path):
		return "", fmt.Errorf("%s leads out of the topology's data folder, where relative outputs go on a cluster; give its full path", path)
	}
	return "it writes " + path + " in the topology's data folder", nil
}

// AnchorOutputs returns a copy of a component whose relative outputs lie in dataDir, and so not in the
// bundle's folder, which is cleaned up. The worker calls it, since only it knows what `${env:NAME}` holds.
func AnchorOutputs(c *topology.Component, builtins []component.Builtin, dataDir string) *topology.Component {
	anchored := *c
	anchored.With = maps.Clone(c.With)
	builtin, _ := topology.FindBuiltin(builtins, c)
	for _, option := range builtin.Options {
		if path := c.With.Text(option.Name); option.Type == component.OutputPath && path != "" && !filepath.IsAbs(path) {
			anchored.With[option.Name] = filepath.Join(dataDir, path)
		}
	}
	return &anchored
}
