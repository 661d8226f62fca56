// Package nimbus is the daemon that decides what runs where. Any number may run; one leads.
//
// Every Nimbus serves and replicates bundles. The leader also owns the topologies: one goroutine, in
// monitor.go, takes requests and news of supervisors and workers, applies the rules of package
// lifecycle and the plans of package scheduler, and saves each result before anybody sees it. Whatever
// goes wrong with a write ends the leader's term, and the next term starts from what the store holds.
package nimbus

import (
	"context"
	"errors"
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
	"rainband/daemon/internal/gate"
	"rainband/daemon/internal/nimbus/bundles"
	"rainband/daemon/internal/worker/meter"
	"rainband/multilang/formats"
)

// Options is what a Nimbus needs besides its store.
type Options struct {
	Credential *auth.Credential
	Config     config.Values
	// Dir is its own data folder.
	Dir string
	// Listen is the address to bind, Host the name to give others, and Port that of the API.
	Listen, Host string
	Port         int
	Log          *slog.Logger
	// LogLevels is what Log obeys.
	LogLevels *meter.Levels
}

// Nimbus is one daemon.
type Nimbus struct {
	options  Options
	self     cluster.Nimbus
	lock     *durable.Lock
	listener net.Listener
	client   *http.Client
	store    cluster.Store
	bundles  *bundles.Keeper
	uiLink   string

	// replaying has the names of the topologies whose dead letters are being replayed.
	replaying sync.Map

	mu   sync.Mutex // guards role
	role role
}

// Open takes the data folder and the port, and touches nothing else. The caller must call Close.
func Open(options Options) (*Nimbus, error) {
	lock, err := durable.LockData(options.Dir, formats.NimbusFolder)
	if err != nil {
		return nil, err
	}
	n := &Nimbus{options: options, lock: lock, client: options.Credential.WatchfulClient()}
	if err := n.open(); err != nil {
		lock.Release()
		return nil, err
	}
	return n, nil
}

func (n *Nimbus) open() error {
	options, port := n.options, strconv.Itoa(n.options.Port)
	id, err := cluster.DaemonID(options.Dir)
	if err != nil {
		return err
	}
	shelf, err := bundles.Open(options.Dir)
	if err != nil {
		return err
	}
	n.self = cluster.Nimbus{ID: id, Address: net.JoinHostPort(options.Host, port), Started: time.Now()}
	n.bundles = &bundles.Keeper{
		Shelf: shelf, Client: n.client, Self: id, Log: options.Log,
		Expiry: config.BundleExpiry.Get(options.Config), SweepInterval: config.CleanupFrequency.Get(options.Config),
	}
	n.role.trouble = cluster.ErrUnavailable
	n.listener, err = options.Credential.Listen(net.JoinHostPort(options.Listen, port), options.Log)
	return err
}

// Close gives up the port and the data folder.
func (n *Nimbus) Close() {
	_ = n.listener.Close() // Run has usually closed it.
	n.lock.Release()
}

// Run serves until ctx ends. Topologies keep running without it.
func (n *Nimbus) Run(ctx context.Context, store cluster.Store) error {
	n.store, n.bundles.Store = store, store
	group, ctx := errgroup.WithContext(ctx)
	server := gate.NewMemberServer(n.routes(), n.options.Log)
	group.Go(func() error {
		if err := server.Serve(n.listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	group.Go(func() error { <-ctx.Done(); return server.Close() })
	group.Go(func() error { return cluster.Nimbuses.Keep(ctx, store, n.self.ID, &n.self) })
	group.Go(func() error { n.bundles.Run(ctx); return nil })
	group.Go(func() error { n.campaign(ctx); return nil })
	n.options.Log.Info("Nimbus is listening", "address", n.self.Address, "id", n.self.ID)
	return group.Wait()
}
