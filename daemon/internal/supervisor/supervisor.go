// Package supervisor makes one machine's worker processes match the cluster's assignments. Package
// cluster lists its duties.
//
// One goroutine, the loop, owns every field of the supervisor. It feeds events to each port's
// [slot.Slot] and carries out the actions that come back. Whatever waits on the network or on a
// process runs elsewhere, and hands its result to the loop with post.
package supervisor

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"rainband/daemon/internal/auth"
	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/config"
	"rainband/daemon/internal/durable"
	"rainband/daemon/internal/observe/endpoints"
	"rainband/daemon/internal/supervisor/slot"
	"rainband/daemon/internal/supervisor/workerproc"
	"rainband/daemon/internal/worker/meter"
	"rainband/multilang/formats"
)

// patienceForStore is how long a starting supervisor waits for a view before it goes by its saved one.
const patienceForStore = 2 * time.Second

// Options describes a supervisor.
type Options struct {
	// Dir is the absolute path of its own folder.
	Dir        string
	Conf       config.Values
	Store      cluster.Store
	Credential *auth.Credential
	// Listen is the address to bind, and Host the name to give others.
	Listen, Host string
	// WorkerCommand runs [workerproc.Serve] on the folder that is added to it, in the environment WorkerEnv.
	WorkerCommand, WorkerEnv []string
	// StopWorkers makes Run stop its workers before it returns. Otherwise they go on, for the next supervisor to adopt.
	StopWorkers bool
	// ServeMetrics, if set, is given the handler of the metrics and health checks, to serve until ctx ends.
	ServeMetrics func(ctx context.Context, handler http.Handler)
	Log          *slog.Logger
	// LogLevels is what Log obeys.
	LogLevels *meter.Levels
}

type supervisor struct {
	Options
	id       string
	folders  layout
	launcher workerproc.Launcher
	bundles  *bundles

	// ctx ends when the loop does.
	ctx        context.Context
	background sync.WaitGroup
	inbox      chan func()

	slots map[int]slot.Slot
	// tenants has, by id, every worker that is assigned here or still has a slot.
	tenants map[string]*tenant
	// assignments is the part of the newest view that names this supervisor. It is nil before the first.
	assignments map[string]*cluster.Assignment
}

// Run supervises until ctx ends.
func Run(ctx context.Context, options Options) error {
	if err := checkPorts(options.Conf); err != nil {
		return err
	}
	lock, err := durable.LockData(options.Dir, formats.SupervisorFolder)
	if _, locked := errors.AsType[durable.LockedError](err); locked {
		return fmt.Errorf("%w; give each supervisor its own %s", err, config.LocalDir.Name)
	}
	if err != nil {
		return err
	}
	defer lock.Release()
	listener, err := options.Credential.Listen(net.JoinHostPort(options.Listen, strconv.Itoa(config.SupervisorPort.Get(options.Conf))), options.Log)
	if err != nil {
		return fmt.Errorf("%w; see %s", err, config.SupervisorPort.Name)
	}
	defer func() { _ = listener.Close() }()
	s, err := newSupervisor(options)
	if err != nil {
		return err
	}
	return s.run(ctx, listener)
}

func checkPorts(conf config.Values) error {
	seen := map[int]bool{config.SupervisorPort.Get(conf): true}
	for _, port := range config.SlotPorts.Get(conf) {
		if port < 1 || port > 65535 || seen[port] {
			return fmt.Errorf("%s has %d: each must be a port from 1 to 65535, given once, and not %s",
				config.SlotPorts.Name, port, config.SupervisorPort.Name)
		}
		seen[port] = true
	}
	return nil
}

func newSupervisor(options Options) (*supervisor, error) {
	id, err := cluster.DaemonID(options.Dir)
	if err != nil {
		return nil, err
	}
	client, folders := options.Credential.HTTPClient(), layout(options.Dir)
	return &supervisor{
		Options: options, id: id, folders: folders,
		launcher: workerproc.Launcher{Command: options.WorkerCommand, Env: options.WorkerEnv, Client: client},
		bundles:  &bundles{store: options.Store, client: options.Credential.WatchfulClient(), folders: folders},
		inbox:    make(chan func()), slots: map[int]slot.Slot{}, tenants: map[string]*tenant{},
	}, folders.removePartial()
}

func (s *supervisor) run(ctx context.Context, listener net.Listener) error {
	var endLoop context.CancelFunc
	s.ctx, endLoop = context.WithCancel(context.WithoutCancel(ctx))
	defer s.background.Wait()
	defer endLoop()

	fallBack := time.After(patienceForStore)
	record, err := s.describe(listener)
	if err != nil {
		return err
	}
	if err := s.refuseTwin(ctx, record); err != nil {
		return err
	}
	s.Log.Info("supervisor started", "id", s.id, "address", record.Address, "slots", record.Slots, "dir", s.Dir)
	duties, ctx := errgroup.WithContext(ctx)
	duties.Go(func() error { return cluster.Supervisors.Keep(ctx, s.Store, s.id, record) })
	duties.Go(func() error { return s.serve(ctx, listener) })
	s.background.Go(func() { s.announce(record) })
	if s.ServeMetrics != nil {
		s.ServeMetrics(ctx, endpoints.MachineHandler(s.look))
	}
	s.adoptWorkers()
	s.loop(ctx, fallBack)
	if s.StopWorkers {
		s.stopWorkers()
	}
	return duties.Wait()
}

func (s *supervisor) loop(ctx context.Context, fallBack <-chan time.Time) {
	views := cluster.Assignments.Watch(ctx, s.Store, s.Log)
	cleanups := time.NewTicker(config.SupervisorCleanup.Get(s.Conf))
	defer cleanups.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case view, open := <-views:
			if !open {
				return
			}
			fallBack = nil
			s.takeView(view)
		case <-fallBack:
			s.takeSavedView()
		case <-cleanups.C:
			s.cleanUp()
		case work := <-s.inbox:
			work()
		}
		s.settle()
	}
}

// stopWorkers writes no beats: the workers are still assigned, and start again with the next supervisor.
func (s *supervisor) stopWorkers() {
	for port := range s.slots {
		s.step(port, slot.Want{})
	}
	for port := range s.slots {
		for s.slots[port].HasProcess() {
			(<-s.inbox)()
		}
	}
}

// post has the loop run work, unless the loop has ended.
func (s *supervisor) post(work func()) bool {
	select {
	case s.inbox <- work:
		return true
	case <-s.ctx.Done():
		return false
	}
}
