package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"rainband/daemon/internal/auth"
	"rainband/daemon/internal/config"
	drpcconnector "rainband/daemon/internal/connector/drpc"
	"rainband/daemon/internal/connector/listen"
	"rainband/daemon/internal/drpc"
	"rainband/daemon/internal/gate"
	"rainband/daemon/internal/hostport"
	"rainband/daemon/internal/topology"
	"rainband/daemon/internal/worker"
	"rainband/multilang/component"
)

const spareDRPCConnections = 1024

func init() { register(drpcCommand) }

func drpcCommand(*app) *cobra.Command {
	return daemonCommand(&cobra.Command{Use: "drpc", Short: "Run the daemon that passes calls to topologies, and their results back"}, runDRPC)
}

func runDRPC(ctx context.Context, setup daemonSetup) error {
	credential, err := auth.LoadOrCreate(setup.CredentialFile)
	if err != nil {
		return err
	}
	serve, err := openDRPC(ctx, setup, credential)
	if err != nil {
		return err
	}
	return serve()
}

// openDRPC opens the daemon's two ports. serve runs it until ctx ends.
func openDRPC(ctx context.Context, setup daemonSetup, credential *auth.Credential) (serve func() error, err error) {
	workers, err := credential.Listen(hostport.Join(setup.Listen, config.DRPCInvocationsPort.Get(setup.Conf)), setup.Log)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", config.DRPCInvocationsPort.Name, err)
	}
	group, ctx := errgroup.WithContext(ctx)
	broker, serveCalls, err := openBroker(ctx, setup)
	if err != nil {
		return nil, errors.Join(err, workers.Close())
	}
	return func() error {
		group.Go(serveCalls)
		group.Go(func() error { return broker.ServeWorkers(ctx, workers) })
		return group.Wait()
	}, nil
}

// serveDevDRPC is the daemon inside `dev`, which does without it rather than fail for a port that nobody chose.
func serveDevDRPC(ctx context.Context, setup daemonSetup, credential *auth.Credential) error {
	serve, err := openDRPC(ctx, setup, credential)
	switch {
	case err == nil:
		return serve()
	case config.DRPCHTTPPort.IsSet(setup.Conf) || config.DRPCInvocationsPort.IsSet(setup.Conf):
		return err
	}
	setup.Log.Warn("running without DRPC: " + err.Error())
	return nil
}

// openBroker opens the port for callers. serve answers them until ctx ends.
func openBroker(ctx context.Context, setup daemonSetup) (broker *drpc.Broker, serve func() error, err error) {
	conf, keystore := setup.Conf, config.DRPCCertificate.Get(setup.Conf)
	with := component.Options{
		"listen":    hostport.Join(setup.Listen, config.DRPCHTTPPort.Get(conf)),
		"anonymous": config.DRPCAnonymous.Get(conf), "tls_cert": keystore, "tls_key": keystore,
	}
	if token := config.DRPCToken.Get(conf); token != "" {
		with["token"] = token
	}
	if listen.IsExposed(with) {
		return nil, nil, fmt.Errorf("anybody who can reach %s could make calls; set %s, or %s if that is meant",
			with.Text("listen"), config.DRPCToken.Name, config.DRPCAnonymous.Name)
	}
	// A call that finds the queue full needs a connection too, to be told so.
	limit := gate.Limit{Connections: config.DRPCQueue.Get(conf) + spareDRPCConnections, Setting: config.DRPCQueue.Name}
	port, err := listen.OpenWithin(ctx, &component.Task{Log: setup.Log.With("component", "drpc")}, with, limit)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", config.DRPCHTTPPort.Name, err)
	}
	broker = drpc.NewBroker(ctx, drpc.Limits{
		Timeout: config.DRPCTimeout.Get(conf), Calls: config.DRPCQueue.Get(conf), ArgumentBytes: config.DRPCMaxBytes.Get(conf),
	})
	return broker, func() error { return port.Serve(ctx, setup.Log, nil, broker) }, nil
}

// startRunDRPC gives a run a broker of its own, if its topology uses one. The caller must call stop.
func startRunDRPC(force context.Context, flags *daemonFlags, options *worker.Options) (stop func(), err error) {
	if !slices.ContainsFunc(options.Topology.Components, func(c *topology.Component) bool { return c.Use == drpcconnector.Name }) {
		return func() {}, nil
	}
	setup, err := flags.load()
	if err != nil {
		return nil, err
	}
	setup.Log = options.Log
	ctx, cancel := context.WithCancel(force)
	broker, serve, err := openBroker(ctx, setup)
	if err != nil {
		cancel()
		return nil, err
	}
	options.Factory = factory{broker.LocalDialer(ctx)}
	served := make(chan struct{})
	go func() {
		defer close(served)
		if err := serve(); err != nil {
			setup.Log.Error("DRPC has stopped: " + err.Error())
		}
	}()
	return func() { cancel(); <-served }, nil
}

// clusterDRPC returns how a cluster's worker reaches the daemons.
func clusterDRPC(credentialFile string) drpc.Dialer {
	return func(ctx context.Context, address string) (net.Conn, error) {
		credential, err := auth.Load(credentialFile)
		if err != nil {
			return nil, err
		}
		return credential.Dial(ctx, address)
	}
}
