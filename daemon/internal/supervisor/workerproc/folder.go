// Package workerproc is a worker as a process of its own: [Serve] is its inside, and [Process] is the
// supervisor's hold on it.
//
// All that the two share is a [Folder]. The worker holds the folder's lock for as long as it lives,
// and serves a small API on loopback, over mutual TLS. It never calls its supervisor and inherits no
// pipe from it, so it does not notice a supervisor's death, and any later one can adopt it.
package workerproc

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/durable"
	"rainband/daemon/internal/supervisor/logs"
	"rainband/multilang/formats"
)

// Folder is the path of one worker's files. It lasts through the worker's restarts.
type Folder string

// The files of a Folder.
const (
	specFile    = "spec.json"    // the supervisor writes it before each start
	stderrFile  = "stderr"       // what the Go runtime says when the worker crashes
	addressFile = "address"      // where the worker's API listens
	outcomeFile = "outcome.json" // why the worker gave up
)

// The calls of a worker's API. Each path starts with the worker's id, since a port may have changed hands.
const (
	assignmentPath = "/assignment" // PUT a cluster.Assignment
	statusPath     = "/status"     // GET a worker.Status, which is null until the tasks are being opened
	injectPath     = "/inject"     // POST dead letters to replay
	vitalsPath     = "/vitals"     // GET a vitals.Vitals
	watchPath      = "/watch"      // GET one after another: on news, and as a heartbeat
)

// heartbeatsPerTimeout is how many heartbeats a worker sends within Spec.Timeout.
const heartbeatsPerTimeout = 4

// Spec is all that a worker needs to start. It holds no secret of the daemons.
type Spec struct {
	Worker cluster.Worker `json:"worker"`
	// Assignment is the one that was current at the start.
	Assignment *cluster.Assignment `json:"assignment"`
	// Dir is the unpacked bundle. DataDir is the topology's lasting folder on this machine.
	Dir     string     `json:"dir"`
	DataDir string     `json:"data_dir"`
	Log     logs.Place `json:"log"`
	// Listen is the address on which to take peers, without a port.
	Listen         string `json:"listen"`
	CredentialFile string `json:"credential_file"`
	// Timeout is how long the worker may be silent before its supervisor kills it.
	Timeout time.Duration `json:"timeout"`
	Started time.Time     `json:"started"`
}

// Exit says why a worker's process ended.
type Exit struct {
	// Fatal marks a fault that no restart can cure.
	Fatal   bool   `json:"fatal"`
	Problem string `json:"problem"`
}

func (f Folder) path(name string) string { return filepath.Join(string(f), name) }

// Spec returns what the worker was last started with.
func (f Folder) Spec() (Spec, error) {
	var spec Spec
	if err := f.read(specFile, &spec); err != nil {
		return spec, err
	}
	if spec.Assignment == nil {
		return spec, errors.New(f.path(specFile) + " has no assignment")
	}
	return spec, nil
}

// Alive says whether the worker's process runs. It must not be asked of one that is just starting.
func (f Folder) Alive() bool {
	_, held := durable.Holder(string(f))
	return held
}

func (f Folder) outcome() (exit Exit, recorded bool) {
	err := f.read(outcomeFile, &exit)
	return exit, err == nil
}

// checkRestart gives the reason why a worker that is not running must not be started, if there is one.
func (f Folder) checkRestart() error {
	if last, _ := f.outcome(); last.Fatal {
		return errors.New(last.Problem)
	}
	return nil
}

func (f Folder) read(name string, into any) error {
	text, err := os.ReadFile(f.path(name))
	if err != nil {
		return err
	}
	if err := formats.WorkerFile.Unmarshal("it", text, into); err != nil {
		return fmt.Errorf("%s: %w", f.path(name), err)
	}
	return nil
}

func (f Folder) write(name string, value any) error {
	text, err := formats.WorkerFile.Marshal(value)
	if err != nil {
		return err
	}
	return durable.WriteFile(f.path(name), text)
}
