package supervisor

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/durable"
	"rainband/daemon/internal/supervisor/workerproc"
)

// layout is a supervisor's folder:
//
//	assignments.json        the last view of its assignments
//	workers/WORKER/         what it shares with a worker's process
//	stormdist/NAME/ID-HASH/ an unpacked bundle, removed once it is unused
//	logs/ID/PORT/           a worker's log, removed once it is old
//	data/NAME/              output, spools and the SQLite store, never cleaned up
type layout string

func (l layout) join(names ...string) string {
	return filepath.Join(append([]string{string(l)}, names...)...)
}

func (l layout) savedView() string             { return l.join("assignments.json") }
func (l layout) workers() string               { return l.join("workers") }
func (l layout) bundles() string               { return l.join("stormdist") }
func (l layout) logs() string                  { return l.join("logs") }
func (l layout) logsOf(topology string) string { return filepath.Join(l.logs(), topology) }
func (l layout) data(name string) string       { return l.join("data", name) }

func (l layout) worker(id string) workerproc.Folder {
	return workerproc.Folder(filepath.Join(l.workers(), id))
}

// bundle is not shared between topologies, since their children may write in it.
func (l layout) bundle(a *cluster.Assignment) string {
	return filepath.Join(l.bundles(), a.Version.Topology.Name, fmt.Sprintf("%s-%.16s", a.TopologyID, a.Version.Bundle))
}

func (l layout) removePartial() error {
	err := durable.RemovePartial(string(l))
	for _, dir := range subfolders(l.bundles()) {
		err = errors.Join(err, durable.RemovePartial(dir))
	}
	return err
}

// subfolders lists the paths of the folders in dir, which need not exist.
func subfolders(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.IsDir() {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

// isName says whether text names something in a folder, and nothing outside it.
func isName(text string) bool {
	return filepath.IsLocal(text) && text != "." && filepath.Base(text) == text
}
