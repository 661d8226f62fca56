package observe

import (
	"context"
	"os"
	"slices"
	"sync"
	"time"

	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/config"
	"rainband/daemon/internal/nimbus/api"
	"rainband/daemon/internal/topology"
	"rainband/daemon/internal/worker"
	"rainband/daemon/internal/worker/meter"
)

// localHost stands for the machine of a run, which has no name among others.
const localHost = "localhost"

// Run is the parts of a `rainband run`.
type Run struct {
	Topology *topology.Topology
	Worker   *worker.Worker
	Saved    Saved
	Journal  *Journal
	// Stop drains the run, as an interrupt does.
	Stop func()
}

// Local returns the backend of a run.
func Local(run Run) Backend {
	l := &localBackend{run: run, started: time.Now()}
	l.reach = func(name string) (Saved, error) { return run.Saved, l.check(name, "") }
	return l
}

type localBackend struct {
	savedControls
	run     Run
	started time.Time

	mu             sync.Mutex
	paused, killed bool
	levels         []LogLevel
}

// check refuses a name, or a component if one is given, that the run does not have.
func (l *localBackend) check(name, component string) error {
	switch top := l.run.Topology; {
	case name != top.Name:
		return Refusal(ErrNotFound, "there is no topology named %.80q; this run is of %s", name, top.Name)
	case component != "" && top.Component(component) == nil:
		return Refusal(ErrNotFound, "%s has no component %.80q", name, component)
	}
	return nil
}

func (l *localBackend) Daemons(context.Context) (api.Cluster, error) {
	return api.Cluster{Nimbuses: []api.Nimbus{}, Supervisors: []api.Supervisor{}}, nil
}

func (l *localBackend) List(context.Context) ([]api.Summary, error) {
	return []api.Summary{l.summarise(l.run.Worker.Status())}, nil
}

func (l *localBackend) summarise(report worker.Status) api.Summary {
	name := l.run.Topology.Name
	summary := api.Summary{
		Name: name, ID: name, Status: "ACTIVE", Version: 1, NumTasks: len(report.Tasks), NumWorkers: 1,
		UptimeSecs: int64(time.Since(l.started).Seconds()),
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.killed:
		summary.Status = "KILLED"
	case !report.Ready:
		summary.Status = "STARTING"
	case l.paused:
		summary.Status = "INACTIVE"
	}
	return summary
}

func (l *localBackend) Status(_ context.Context, name string) (api.Status, error) {
	if err := l.check(name, ""); err != nil {
		return api.Status{}, err
	}
	report := l.run.Worker.Measure()
	only := api.Worker{Worker: cluster.Worker{ID: name, Host: localHost}, State: string(cluster.WorkerStarting), PID: os.Getpid(), Report: &report}
	if report.Ready {
		only.State = string(cluster.WorkerReady)
	}
	for i := range report.Tasks {
		only.Tasks = append(only.Tasks, report.Tasks[i].Task)
	}
	return api.Status{
		Summary: l.summarise(report), Ended: report.Ended && report.Idle, Workers: []api.Worker{only}, Definition: l.run.Topology.Masked(),
	}, nil
}

func (l *localBackend) Config(_ context.Context, name string) (config.Values, error) {
	if name != "" && name != l.run.Topology.Name {
		return nil, l.check(name, "")
	}
	return config.Masked(config.Merge(config.Defaults().ForTopology(), l.run.Topology.Config)), nil
}

func (l *localBackend) Errors(_ context.Context, name string) ([]cluster.Error, error) {
	if err := l.check(name, ""); err != nil {
		return nil, err
	}
	all := []cluster.Error{}
	for _, task := range l.run.Worker.Status().Tasks {
		for _, e := range task.Errors {
			all = append(all, cluster.Error{Time: e.Time, Host: localHost, Component: task.Component, Task: task.Task, Message: e.Message})
		}
	}
	slices.SortStableFunc(all, func(a, b cluster.Error) int { return a.Time.Compare(b.Time) })
	return all, nil
}

func (l *localBackend) Logs(ctx context.Context, name string, query cluster.LogQuery, show func(cluster.LogLine) error) error {
	if err := l.check(name, query.Component); err != nil {
		return err
	}
	return l.run.Journal.read(ctx, query, show)
}

func (l *localBackend) Tap(ctx context.Context, name string, query TapQuery, show func(Tapped) error) error {
	if err := l.check(name, query.Component); err != nil {
		return err
	}
	if _, err := query.Sources(l.run.Topology); err != nil {
		return Refusal(ErrRefused, "%v", err)
	}
	return l.run.Worker.Tap(ctx, query, show)
}

func (l *localBackend) LogLevels(_ context.Context, name string) ([]LogLevel, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return meter.InForce(l.levels), l.check(name, "")
}

// change makes a change under the lock, if the names are right.
func (l *localBackend) change(name, component string, apply func()) error {
	err := l.check(name, component)
	if err == nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		apply()
	}
	return err
}

func (l *localBackend) SetLogLevel(_ context.Context, name string, level LogLevel) error {
	return l.change(name, level.Component, func() {
		l.levels = meter.WithLevel(l.levels, level)
		l.run.Worker.SetLogLevels(l.levels)
	})
}

func (l *localBackend) SetActive(_ context.Context, name string, active bool) error {
	if !l.run.Worker.Status().Ready {
		return Refusal(ErrRefused, "the run is still starting")
	}
	return l.change(name, "", func() { l.paused = !active; l.run.Worker.SetActive(active) })
}

func (l *localBackend) Kill(_ context.Context, name string, _ Change) error {
	return l.change(name, "", func() { l.killed = true; l.run.Stop() })
}

func (l *localBackend) Rebalance(context.Context, string, Change) error {
	return Refusal(ErrRefused, "`rainband run` has one worker, so there is nothing to rebalance")
}
