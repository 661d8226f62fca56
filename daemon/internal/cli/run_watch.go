package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"rainband/daemon/internal/terminal"
	"rainband/daemon/internal/topology"
	"rainband/daemon/internal/watch"
	"rainband/shell-adapters/spool"
)

// sourceStopTimeout bounds the wait for the commands and ports of a run that was cut short.
const sourceStopTimeout = 15 * time.Second

// start runs the topology, once or with --watch again and again. The web UI outlasts each run.
func (f *runFlags) start(stop, force context.Context, args []string) (err error) {
	if f.wantUI {
		if f.ui, err = f.startRunUI(); err != nil {
			return err
		}
		defer f.ui.Close()
	}
	if !f.watch {
		return f.run(stop, force, args)
	}
	dir, err := watchedDir(args)
	if err != nil {
		return exitError{exitBadInput, err}
	}
	for stop.Err() == nil {
		if err := f.runUntilChange(stop, force, args, dir); err != nil {
			return err
		}
	}
	return nil
}

func watchedDir(args []string) (string, error) {
	if len(args) == 0 {
		return ".", nil
	}
	switch info, err := os.Stat(args[0]); {
	case err != nil:
		return "", fmt.Errorf("--watch needs a folder or a file: %w", err)
	case info.IsDir():
		return args[0], nil
	}
	return filepath.Dir(args[0]), nil
}

// unwatchableError is a fault that ends --watch, where any other waits for an edit.
type unwatchableError struct{ error }

// checkWatchable refuses what a restart could not repeat.
func (f *runFlags) checkWatchable(source loaded) error {
	switch {
	case !f.watch:
		return nil
	case source.Temporary:
		return unwatchableError{errors.New("--watch needs the project's folder, not an archive")}
	case slices.ContainsFunc(source.Topology.Components, func(c *topology.Component) bool { return readsStream(c, source.Dir) }):
		return unwatchableError{errors.New("--watch cannot read standard input again after a change, nor a named pipe; give the spout a file")}
	}
	return nil
}

func readsStream(c *topology.Component, dir string) bool {
	path := c.With.Text("path")
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	info, err := os.Stat(path)
	return readsStdin(c) || c.Role == topology.Spout && c.Use == "file" && err == nil && !info.Mode().IsRegular() && !info.IsDir()
}

func readsStdin(c *topology.Component) bool {
	return c.Role == topology.Spout && c.With.Text("path") == "-"
}

// runUntilChange stops a run at once on a change. A drain would print totals of half the input.
func (f *runFlags) runUntilChange(stop, force context.Context, args []string, dir string) error {
	snapshot, changed := watch.Take(dir), make(chan string, 1)
	watching, stopWatching := context.WithCancel(stop)
	defer stopWatching()
	current, abandon := context.WithCancelCause(force)
	defer abandon(nil)
	go func() {
		name := snapshot.Await(watching)
		if changed <- name; name != "" {
			abandon(errEdited)
		}
	}()
	fresh := *f // a run fills in its flags
	err := fresh.run(stop, current, args)
	if _, hopeless := errors.AsType[unwatchableError](err); hopeless {
		return exitError{exitBadInput, err}
	}
	if stop.Err() != nil {
		return err
	}
	patience, giveUp := context.WithTimeout(stop, sourceStopTimeout)
	defer giveUp()
	spool.StopAll(patience) // or they would keep their ports, and go on running the old code
	if current.Err() == nil {
		if err != nil {
			fmt.Fprintln(os.Stderr, "rainband:", terminal.Block(err.Error()))
		}
		fmt.Fprintln(os.Stderr, "Waiting for a change. Ctrl-C ends the watch.")
	}
	if name := <-changed; name != "" {
		fmt.Fprintf(os.Stderr, "\n%s changed; starting again.\n", terminal.Line(name))
	}
	return nil
}

// errEdited is why --watch ended a run.
var errEdited = errors.New("the code changed")
