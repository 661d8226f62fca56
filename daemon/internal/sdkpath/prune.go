package sdkpath

import (
	"errors"
	"path/filepath"
	"sync"
	"time"

	"rainband/daemon/internal/cache"
)

const (
	// retention is long, since installing dependencies again takes time and a network.
	retention = 30 * 24 * time.Hour
	// workspaceRetention is short, since each version of a topology has a Go workspace of its own.
	workspaceRetention = 24 * time.Hour
)

// firstRoot spares a daemon that prunes again and again the check of every file.
var firstRoot = sync.OnceValues(Root)

// Prune removes the SDKs, installed dependencies and Go workspaces that no process has used for long.
func Prune() error {
	root, err := firstRoot()
	if err != nil {
		return err
	}
	return prune(root)
}

func prune(root string) error {
	sdks := filepath.Dir(root)
	return errors.Join(
		cache.Prune(sdks, retention),
		cache.Prune(filepath.Join(filepath.Dir(sdks), "deps"), retention),
		cache.Prune(filepath.Join(root, "workspaces"), workspaceRetention),
	)
}

// HoldDeps returns the folder for one installation of dependencies, which stays while this process runs.
func HoldDeps(name string) (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(root, "..", "..", "deps", name)
	return dir, hold(root, dir)
}

// hold keeps a folder of the cache while this process runs. Whenever the cache gains a folder it is pruned,
// so it stays bounded with no daemon, and an ordinary start pays nothing.
func hold(root, dir string) error {
	made, err := cache.Hold(dir)
	if made {
		_ = prune(root) // What cannot be removed is no reason not to start.
	}
	return err
}
