package workerproc

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"sync"
	"syscall"
	"time"

	"rainband/daemon/internal/auth"
	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/config"
	"rainband/daemon/internal/deadletter"
	"rainband/daemon/internal/durable"
	"rainband/daemon/internal/supervisor/logs"
	"rainband/daemon/internal/worker"
	"rainband/daemon/internal/worker/meter"
	"rainband/daemon/internal/worker/transport"
	"rainband/multilang/component"
)

// Worker is what the process needs of the worker that it runs.
type Worker interface {
	worker.Receiver
	Run(ctx context.Context) error
	SetPeers(peers map[int]string)
	SetActive(active bool)
	Inject(ctx context.Context, letter deadletter.Letter) error
	Drain()
	Stop()
	Status() worker.Status
	Measure() worker.Status
	Tap(ctx context.Context, query meter.TapQuery, show func(meter.Tapped) error) error
	SetLogLevels(levels []meter.LogLevel)
}

// Opener installs what a topology depends on and makes its worker. The supervisor tries again after
// an error, unless it is a [component.FatalError].
type Opener func(ctx context.Context, spec Spec, network worker.Network, storage *Storage, log *slog.Logger) (Worker, error)

// Serve is the life of a worker process. stop closes the worker in order, and force gives up on that.
func Serve(stop, force context.Context, folder Folder, open Opener) error {
	// The lock is left to the system, since its release tells the supervisor that the process is gone.
	lock, err := durable.LockDir(string(folder))
	if err != nil {
		return err
	}
	lock.KeepUntilExit()
	if err = serve(stop, force, folder, open); err == nil || stop.Err() != nil && errors.Is(err, context.Canceled) {
		return nil
	}
	_, fatal := errors.AsType[component.FatalError](err)
	return errors.Join(err, folder.write(outcomeFile, Exit{Fatal: fatal, Problem: err.Error()}))
}

func serve(stop, force context.Context, folder Folder, open Opener) error {
	spec, err := folder.Spec()
	if err != nil {
		return err
	}
	file := logs.Open(spec.Log)
	defer file.Close()
	log := file.Logger(slog.LevelInfo)
	log.Info("the worker is starting", "worker", spec.Worker.ID, "version", spec.Assignment.Version.Number)
	credential, err := auth.Load(spec.CredentialFile)
	if err != nil {
		return err
	}
	control, err := startAPI(folder, spec, credential, log)
	if err != nil {
		return err
	}
	network, err := joinNetwork(spec, credential, log)
	if err != nil {
		return err
	}
	defer network.Close()
	storage := &Storage{stop: stop, spec: spec, log: log, started: make(chan struct{})}
	opened, err := open(stop, spec, network, storage, log)
	if err != nil {
		return err
	}
	network.Start(opened)
	control.offer(opened)
	running := &life{self: spec.Worker.ID, assignment: spec.Assignment, worker: opened, network: network}
	running.noteStart = sync.OnceFunc(func() { close(storage.started) })
	if err := running.run(stop, force, control.assignments); err != nil {
		return component.FatalError{Err: err}
	}
	log.Info("the worker has stopped")
	return nil
}

func joinNetwork(spec Spec, credential *auth.Credential, log *slog.Logger) (*transport.Network, error) {
	listener, err := listenPatiently(net.JoinHostPort(spec.Listen, strconv.Itoa(spec.Worker.Port)))
	if err != nil {
		return nil, fmt.Errorf("%w; see %s", err, config.SlotPorts.Name)
	}
	conf := spec.Assignment.Version.Topology.Config
	// A frame holds at most one message's worth of tuples, a queue's worth besides, and what tracks them.
	const trackingBytes = 16 << 20
	return transport.New(listener, transport.Options{
		Self:          spec.Worker.ID,
		Realm:         fmt.Sprintf("generation %d of %s", spec.Assignment.Generation, spec.Assignment.TopologyID),
		Credential:    credential,
		MaxFrameBytes: config.MaxMessageBytes.Get(conf) + config.QueueBytes.Get(conf) + trackingBytes,
		Timeout:       max(config.PeerTimeout.Get(conf), time.Millisecond),
		Log:           log,
	}), nil
}

// listenPatiently allows for the last holder of the port being still on its way out.
func listenPatiently(address string) (net.Listener, error) {
	deadline := time.Now().Add(500 * time.Millisecond)
	for {
		listener, err := auth.ListenTCP(address)
		if !errors.Is(err, syscall.EADDRINUSE) || time.Now().After(deadline) {
			return listener, err
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// life keeps a running worker in step with its assignment.
type life struct {
	self       string
	assignment *cluster.Assignment
	worker     Worker
	network    *transport.Network
	ready      bool
	// noteStart is called whenever the assignment shows that the generation has run.
	noteStart func()
}

func (l *life) run(stop, force context.Context, assignments <-chan *cluster.Assignment) error {
	l.meetPeers()
	ended := make(chan error, 1)
	go func() { ended <- l.worker.Run(force) }()
	for began := time.Now(); ; {
		var look <-chan time.Time
		if l.ready = l.ready || l.worker.Status().Ready; !l.ready {
			look = time.After(pollPause(began))
		}
		l.followPhase()
		select {
		case <-look:
		case l.assignment = <-assignments:
			l.meetPeers()
		case <-stop.Done():
			l.worker.Stop()
			return <-ended
		case err := <-ended:
			return err
		}
	}
}

func (l *life) meetPeers() {
	addresses := map[string]string{}
	for _, peer := range l.assignment.Workers {
		addresses[peer.ID] = net.JoinHostPort(peer.Host, strconv.Itoa(peer.Port))
	}
	l.worker.SetLogLevels(l.assignment.LogLevels)
	l.worker.SetPeers(l.assignment.Peers(l.self))
	l.network.SetPeers(addresses)
}

// followPhase leaves Stopping to the supervisor, which sends a signal.
func (l *life) followPhase() {
	if l.assignment.Phase == cluster.Running || l.assignment.Phase == cluster.Draining {
		l.noteStart()
	}
	if l.assignment.Phase == cluster.Draining {
		l.worker.Drain()
	} else if l.assignment.Phase == cluster.Running && l.ready {
		l.worker.SetActive(l.assignment.Active)
	}
}

// pollPause is short while a start is fresh and somebody waits for it, and long enough later to cost nothing.
func pollPause(began time.Time) time.Duration {
	return min(max(time.Since(began)/20, 5*time.Millisecond), 250*time.Millisecond)
}
