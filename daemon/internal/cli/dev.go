package cli

import (
	"context"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"rainband/daemon/internal/cluster/embedded"
	"rainband/daemon/internal/nimbus/api"
)

func init() { register(devCommand) }

func devCommand(*app) *cobra.Command {
	command := &cobra.Command{
		Use:   "dev",
		Short: "Run a one-machine cluster, with no ZooKeeper",
		Long: "Run Nimbus and a supervisor in this process, with real worker processes and no ZooKeeper.\n" +
			"Ctrl-C stops the workers. Submitted topologies start again with the next `rainband dev`.",
	}
	return daemonCommand(command, runDev)
}

func runDev(ctx context.Context, setup daemonSetup) error {
	// Apart from any real daemons' state, which belongs to another cluster.
	setup.LocalDir = filepath.Join(setup.LocalDir, "dev")
	daemon, credential, err := openNimbus(setup)
	if err != nil {
		return err
	}
	defer daemon.Close()
	if err := chooseDevPorts(ctx, setup); err != nil {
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
	daemons.Go(func() error { announceReady(ctx, ownNimbus(setup, credential)); return nil })
	return daemons.Wait()
}

// announceReady speaks once Nimbus leads and has a supervisor to give work to.
func announceReady(ctx context.Context, client *api.Client) {
	const poll = 50 * time.Millisecond
	for ; ctx.Err() == nil; time.Sleep(poll) {
		if known, err := client.Cluster(ctx); err == nil && len(known.Supervisors) > 0 {
			progressf("The cluster is ready. Deploy to it from another terminal with `rainband submit PATH`. Ctrl-C stops it.")
			return
		}
	}
}
