package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"rainband/daemon/internal/auth"
	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/config"
	"rainband/daemon/internal/nimbus"
)

func init() { register(nimbusCommand) }

func nimbusCommand(*app) *cobra.Command {
	return daemonCommand(&cobra.Command{Use: "nimbus", Short: "Run the daemon that accepts topologies and decides where they run"}, runNimbus)
}

func runNimbus(ctx context.Context, setup daemonSetup) error {
	_, missing := auth.Load(setup.CredentialFile)
	daemon, credential, err := openNimbus(setup)
	if err != nil {
		return err
	}
	defer daemon.Close()
	store, err := setup.connect(ctx, credential)
	if errors.Is(err, cluster.ErrDenied) && errors.Is(missing, auth.ErrMissing) {
		// This is not the cluster's first daemon after all, so the credential just made is of no use.
		return errors.Join(missing, err, os.Remove(credential.Path))
	}
	if err != nil {
		return err
	}
	defer store.Close()
	web, err := startClusterUI(ctx, setup, credential, daemon)
	if err != nil {
		return err
	}
	defer web.Close()
	return daemon.Run(ctx, store)
}

func openNimbus(setup daemonSetup) (*nimbus.Nimbus, *auth.Credential, error) {
	credential, err := auth.LoadOrCreate(setup.CredentialFile)
	if err != nil {
		return nil, nil, err
	}
	daemon, err := nimbus.Open(nimbus.Options{
		Credential: credential, Config: setup.Conf, Dir: filepath.Join(setup.LocalDir, "nimbus"),
		Listen: setup.Listen, Host: setup.Host, Port: nimbusPort(setup.Conf), Log: setup.Log, LogLevels: setup.LogLevels,
	})
	if errors.Is(err, syscall.EADDRINUSE) {
		err = fmt.Errorf("%w; stop what uses it, or set another nimbus.port", err)
	}
	return daemon, credential, err
}

func nimbusPort(conf config.Values) int {
	if !config.NimbusPort.IsSet(conf) && config.NimbusThriftPort.IsSet(conf) {
		return config.NimbusThriftPort.Get(conf)
	}
	return config.NimbusPort.Get(conf)
}
