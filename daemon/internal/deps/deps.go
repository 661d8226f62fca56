// Package deps installs what a topology's requirements.txt, package.json and Gemfile name, each with
// its own ecosystem's installer.
//
// An installer never runs in the user's folder. The manifest and the local files that it refers to are
// copied into a folder of the cache, which is named by their hash and by the runtime's version.
package deps

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"rainband/daemon/internal/durable"
	"rainband/daemon/internal/sdkpath"
)

// VendorFolder holds the archives that Vendor makes, at the top of a bundle.
const VendorFolder = ".rainband-vendor"

// completeMark is written last. Without it, a folder is what an interrupted install left.
const completeMark = "complete"

// ecosystem is one language's way of installing.
type ecosystem struct {
	name, manifest string
	// runtime prints all about the interpreter that an installation depends on.
	runtime []string
	// inputs lists the paths that the installer reads, or nothing if the manifest asks for nothing.
	inputs func(dir string) ([]string, error)
	// install fills the site. When it is offline, the site is one that fetch prepared.
	install func(at *site, offline bool) error
	fetch   func(at *site) error
	// activate returns env with the site's packages in use.
	activate func(at *site, env []string) []string
}

var ecosystems = []ecosystem{pip, npm, bundler}

// Install makes sure that the dependencies of the topology in dir are installed, and returns env with
// them in use. With no manifest, it returns env itself.
func Install(ctx context.Context, dir string, env []string, log *slog.Logger) ([]string, error) {
	childEnv := env
	for _, each := range ecosystems {
		from, err := each.source(dir)
		if err == nil && from != nil {
			at := &site{ctx: ctx, env: env, log: log, project: dir}
			if err = each.ensure(at, from); err == nil {
				childEnv = each.activate(at, childEnv)
			}
		}
		if err != nil {
			return nil, fmt.Errorf("cannot install %s: %w", each.manifest, err)
		}
	}
	return childEnv, nil
}

// Vendor fetches the dependencies of the topology in dir, and writes them to VendorFolder under into.
// Install needs no network in a folder that holds that one.
func Vendor(ctx context.Context, dir, into string, log *slog.Logger) error {
	for _, each := range ecosystems {
		from, err := each.source(dir)
		if err == nil && from != nil {
			err = each.vendor(&site{ctx: ctx, env: os.Environ(), log: log, project: dir}, from, into)
		}
		if err != nil {
			return fmt.Errorf("cannot vendor %s: %w", each.manifest, err)
		}
	}
	return nil
}

func (e ecosystem) archive(dir string) string { return filepath.Join(dir, VendorFolder, e.name+".tgz") }

// source returns nil if there is nothing to install.
func (e ecosystem) source(dir string) (source, error) {
	if exists(e.archive(dir)) {
		path, err := filepath.Abs(e.archive(dir))
		return vendored(path), err
	}
	if _, err := os.Stat(filepath.Join(dir, e.manifest)); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	paths, err := e.inputs(dir)
	if err != nil || len(paths) == 0 {
		return nil, err
	}
	return projectFiles{dir: dir, paths: paths}, nil
}

// ensure gives the site its folder, and installs there unless that has been done.
func (e ecosystem) ensure(at *site, from source) error {
	runtime, err := at.runIn(at.project, e.runtime...)
	if err != nil {
		return err
	}
	hash, err := from.hash(runtime)
	if err != nil {
		return err
	}
	home, err := sdkpath.HoldDeps(e.name + "-" + hash)
	if err != nil {
		return err
	}
	at.dir = filepath.Join(home, "site")
	mark := filepath.Join(at.dir, completeMark)
	if exists(mark) {
		return nil
	}
	lock, err := waitForLock(at.ctx, home, at.log)
	if err != nil {
		return err
	}
	defer lock.Release()
	if exists(mark) {
		return nil
	}
	at.log.Info("installing " + e.manifest)
	if err := e.installAfresh(at, from); err != nil {
		return errors.Join(err, os.RemoveAll(at.dir))
	}
	return durable.WriteFile(mark, nil)
}

// installAfresh installs in place, because scripts and virtual environments remember their own path.
func (e ecosystem) installAfresh(at *site, from source) error {
	if err := os.RemoveAll(at.dir); err != nil {
		return err
	}
	if err := from.stage(at); err != nil {
		return err
	}
	_, offline := from.(vendored)
	if err := e.install(at, offline); err != nil {
		return err
	}
	return durable.SyncTree(at.dir)
}

func (e ecosystem) vendor(at *site, from source, into string) (err error) {
	archive, err := filepath.Abs(e.archive(into))
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(archive), 0o755); err != nil {
		return err
	}
	if at.dir, err = os.MkdirTemp("", "rainband-vendor-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(at.dir)) }()
	if err := from.stage(at); err != nil {
		return err
	}
	if _, fetched := from.(vendored); !fetched {
		at.log.Info("fetching " + e.manifest)
		if err := e.fetch(at); err != nil {
			return err
		}
	}
	_, err = at.runIn(at.dir, "tar", "-czf", archive, stagedFolder, workLink)
	return err
}

func waitForLock(ctx context.Context, dir string, log *slog.Logger) (*durable.Lock, error) {
	for told := false; ; told = true {
		lock, err := durable.LockDir(dir)
		holder, busy := errors.AsType[durable.LockedError](err)
		if !busy {
			return lock, err
		}
		if !told {
			log.Info("waiting for another process to install the same dependencies", "pid", holder.PID)
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(100 * time.Millisecond):
		}
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
