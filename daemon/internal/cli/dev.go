package cli

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"rainband/daemon/internal/auth"
	"rainband/daemon/internal/cluster/embedded"
	"rainband/daemon/internal/config"
	"rainband/daemon/internal/durable"
)

const devSlots = 8

func init() { register(devCommand) }

func devCommand(*app) *cobra.Command {
	var flags daemonFlags
	command := &cobra.Command{
		Use:   "dev",
		Short: "Run a one-machine cluster, with no ZooKeeper",
		Long: "Run Nimbus and a supervisor in this process, with real worker processes and no ZooKeeper.\n" +
			"Ctrl-C stops the workers. Submitted topologies start again with the next `rainband dev`.",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			setup, err := flags.load()
			if err != nil {
				return err
			}
			// Apart from any real daemons' state, which belongs to another cluster.
			setup.LocalDir = filepath.Join(setup.LocalDir, "dev")
			return runDev(command.Context(), setup)
		},
	}
	flags.add(command)
	return command
}

func runDev(ctx context.Context, setup daemonSetup) error {
	daemon, credential, err := openNimbus(setup)
	if err != nil {
		return err
	}
	defer daemon.Close()
	if err := chooseDevPorts(setup); err != nil {
		return err
	}
	db, err := embedded.Open(filepath.Join(setup.LocalDir, "cluster.db"))
	if err != nil {
		return err
	}
	defer db.Close()
	store := db.Connect()
	defer store.Close()
	web, err := startClusterUI(ctx, setup, credential, daemon)
	if err != nil {
		return err
	}
	defer web.Close()
	printLink(web)
	if login, _ := readLogin(); len(login) > 0 {
		setup.Log.Warn("commands on this machine go to the cluster of `rainband login`; undo that with `rainband login --forget`")
	}
	daemons, ctx := errgroup.WithContext(ctx)
	daemons.Go(func() error { return daemon.Run(ctx, store) })
	daemons.Go(func() error { return serveDevDRPC(ctx, setup, credential) })
	daemons.Go(func() error { return runSupervisor(ctx, setup, credential, store, true) })
	return daemons.Wait()
}

// chooseDevPorts gives the supervisor free ports wherever the settings name none. Its slots are saved,
// so that it can adopt its workers after a crash.
func chooseDevPorts(setup daemonSetup) error {
	if !config.SupervisorPort.IsSet(setup.Conf) {
		config.SupervisorPort.Set(setup.Conf, 0)
	}
	if config.SlotPorts.IsSet(setup.Conf) {
		return nil
	}
	var slots []int
	path := filepath.Join(setup.LocalDir, "slots.json")
	saved, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		saved, err = saveFreePorts(path, setup.Listen)
	}
	if err == nil {
		err = json.Unmarshal(saved, &slots)
	}
	config.SlotPorts.Set(setup.Conf, slots)
	return err
}

func saveFreePorts(path, host string) ([]byte, error) {
	var ports []int
	var held []net.Listener // until all are chosen, so that none comes twice
	defer func() {
		for _, listener := range held {
			_ = listener.Close()
		}
	}()
	for range devSlots {
		listener, err := auth.ListenTCP(net.JoinHostPort(host, "0"))
		if err != nil {
			return nil, err
		}
		address, _ := listener.Addr().(*net.TCPAddr)
		held, ports = append(held, listener), append(ports, address.Port)
	}
	saved, err := json.Marshal(ports)
	if err != nil {
		return nil, err
	}
	return saved, durable.WriteFile(path, saved)
}
