package worker

import (
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"

	"rainband/daemon/internal/config"
	"rainband/daemon/internal/lograte"
	"rainband/daemon/internal/topology"
	"rainband/multilang/component"
)

// profile is what stays the same about a task, and what is counted of it, through restarts and rollbacks.
type profile struct {
	id       int
	spec     *topology.Component // with ${env:NAME} filled in
	info     *component.Task
	log      *slog.Logger
	childLog *lograte.Limiter
	settings atomic.Pointer[settings]
	record
	gauges

	opened, finite atomic.Bool
	// failures counts the lives in a row that ended badly. It belongs to the task's goroutine.
	failures int
}

func newProfile(w *Worker, spec *topology.Component, id int) (*profile, error) {
	conf := maps.Clone(w.top.ConfigOf(spec))
	delete(conf, config.StoreURL.Name) // it may hold a password, and components often log their configuration
	resolved, conf, err := topology.ResolveEnv(spec, conf, os.LookupEnv)
	if err != nil {
		return nil, err
	}
	p := &profile{id: id, spec: resolved, log: w.options.Log.With("component", spec.ID, "task", id)}
	p.childLog = lograte.New(p.log, 0, config.ChildLogRate.Name)
	if p.info = p.describe(w, conf); spec.Use == "" { // what a built-in logs may be its records
		p.info.Log = p.childLog.Logger()
	}
	p.declare(nil)
	p.prepare(w.top, spec)
	return p, nil
}

func (p *profile) describe(w *Worker, conf config.Values) *component.Task {
	spec, index := p.spec, p.id-p.spec.FirstTask
	info := &component.Task{
		ID: p.id, Component: spec.ID, Index: index, Count: spec.Tasks,
		Dir: w.options.Dir, DataDir: filepath.Join(w.options.DataDir, "tasks", spec.ID, strconv.Itoa(index)),
		Env:  slices.Clone(w.options.Env),
		Conf: config.Merge(config.Values{"storm.id": w.top.Name}, conf), Pinned: slices.Sorted(maps.Keys(spec.Config)),
		Outputs: spec.Outputs, Sources: map[string]map[string][]string{},
		Inputs: spec.Inputs, Subscribers: w.top.Subscribers(spec.ID), Components: w.owners,
		State: spec.State != nil, Window: spec.Window != nil, ExactlyOnce: w.exactlyOnce,
		RereadsChanged: w.options.Bundled && !w.top.Stateful(),
		Concurrency:    max(spec.Concurrency, 1), StopGrace: config.StopGrace.Get(conf),
		MaxMessageBytes: config.MaxMessageBytes.Get(conf), Log: p.log,
	}
	for _, edge := range spec.Inputs {
		info.Sources[edge.From] = w.top.Component(edge.From).Outputs
	}
	for _, variables := range []map[string]string{config.Environment.Get(conf), spec.Env} {
		for _, name := range slices.Sorted(maps.Keys(variables)) {
			info.Env = append(info.Env, name+"="+variables[name])
		}
	}
	return info
}

// declare applies the configuration that the component's code declares, below the file's own for it.
func (p *profile) declare(declared config.Values) {
	current := readSettings(p.spec, config.Merge(p.info.Conf, declared, p.spec.Config))
	p.settings.Store(&current)
	p.childLog.SetRate(current.logRate)
}

func (p *profile) isSpout() bool { return p.spec.Role == topology.Spout }

func (p *profile) label(err error) error {
	return fmt.Errorf("%s %s (task %d): %w", p.spec.Role, p.spec.ID, p.id, err)
}
