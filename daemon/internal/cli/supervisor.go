package cli

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"rainband/daemon/internal/auth"
	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/cluster/zookeeper"
	"rainband/daemon/internal/config"
	"rainband/daemon/internal/supervisor"
)

func init() { register(supervisorCommand) }

// workerProcessName is the hidden command that a supervisor runs in each slot.
const workerProcessName = "worker-process"

func supervisorCommand(*app) *cobra.Command {
	var stopWorkers bool
	command := &cobra.Command{
		Use:   "supervisor",
		Short: "Run the workers that Nimbus assigns to this machine",
		Long: "Run the workers that Nimbus assigns to this machine.\n" +
			"Workers outlive their supervisor, and the next one on the same storm.local.dir adopts them.",
	}
	command.Flags().BoolVar(&stopWorkers, "stop-workers", false, "stop this machine's workers too on Ctrl-C or SIGTERM")
	return daemonCommand(command, func(ctx context.Context, setup daemonSetup) error {
		credential, store, err := joinCluster(ctx, setup)
		if err != nil {
			return err
		}
		defer func() { _ = store.Close() }()
		return runSupervisor(ctx, setup, credential, store, stopWorkers)
	})
}

func supervisorDir(setup daemonSetup) string { return filepath.Join(setup.LocalDir, "supervisor") }

// joinCluster makes a credential only for a cluster on this machine: a new one could never match another's.
// It waits for ZooKeeper unless there are workers to look after meanwhile.
func joinCluster(ctx context.Context, setup daemonSetup) (*auth.Credential, cluster.Store, error) {
	load := auth.LoadOrCreate
	if slices.ContainsFunc(config.ZooKeeperServers.Get(setup.Conf), isElsewhere) {
		load = auth.Load
	}
	credential, err := load(setup.CredentialFile)
	if err != nil {
		return nil, nil, err
	}
	options, err := setup.zooKeeper(credential)
	if err != nil {
		return nil, nil, err
	}
	if supervisor.HasWork(supervisorDir(setup)) {
		options.ConnectTimeout = 0
	}
	store, err := zookeeper.Connect(ctx, options)
	return credential, store, err
}

// runSupervisor supervises this machine until ctx ends.
func runSupervisor(ctx context.Context, setup daemonSetup, credential *auth.Credential, store cluster.Store, stopWorkers bool) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	options := supervisor.Options{
		Dir: supervisorDir(setup), Conf: setup.Conf, Store: store, Credential: credential, Listen: setup.Listen, Host: setup.Host,
		WorkerCommand: []string{self, workerProcessName}, WorkerEnv: slices.DeleteFunc(os.Environ(), isDaemonVariable),
		StopWorkers: stopWorkers, Log: setup.Log, LogLevels: setup.LogLevels,
	}
	if config.SupervisorMetricsPort.Get(setup.Conf) != 0 {
		web, err := startSupervisorMetrics(setup, credential)
		if err != nil {
			return err
		}
		defer web.Close()
		options.ServeMetrics = web.Serve
	}
	return supervisor.Run(ctx, options)
}

// isDaemonVariable picks out a daemon's secrets and what leads to them, which is no business of a topology.
func isDaemonVariable(assignment string) bool {
	name, _, _ := strings.Cut(assignment, "=")
	return name == config.EnvName(config.CredentialFile.Name) || strings.HasPrefix(name, config.EnvName("storm.zookeeper.")) ||
		name == config.EnvName(config.DRPCToken.Name) || name == "CREDENTIALS_DIRECTORY" // systemd's
}
