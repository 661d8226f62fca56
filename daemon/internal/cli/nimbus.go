package cli

import (
	"path/filepath"

	"github.com/spf13/cobra"

	"rainband/daemon/internal/auth"
	"rainband/daemon/internal/config"
	"rainband/daemon/internal/nimbus"
)

func init() { register(nimbusCommand) }

func nimbusCommand(*app) *cobra.Command {
	var flags daemonFlags
	command := &cobra.Command{
		Use:   "nimbus",
		Short: "Run the daemon that accepts topologies and decides where they run",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			setup, err := flags.load()
			if err != nil {
				return err
			}
			daemon, credential, err := openNimbus(setup)
			if err != nil {
				return err
			}
			defer daemon.Close()
			store, err := setup.connect(command.Context(), credential)
			if err != nil {
				return err
			}
			defer store.Close()
			return daemon.Run(command.Context(), store)
		},
	}
	flags.add(command)
	return command
}

func openNimbus(setup daemonSetup) (*nimbus.Nimbus, *auth.Credential, error) {
	credential, err := auth.LoadOrCreate(setup.CredentialFile)
	if err != nil {
		return nil, nil, err
	}
	daemon, err := nimbus.Open(nimbus.Options{
		Credential: credential, Config: setup.Conf, Dir: filepath.Join(setup.LocalDir, "nimbus"),
		Listen: setup.Listen, Host: setup.Host, Port: nimbusPort(setup.Conf), Log: setup.Log,
	})
	return daemon, credential, err
}

func nimbusPort(conf config.Values) int {
	if !config.NimbusPort.IsSet(conf) && config.NimbusThriftPort.IsSet(conf) {
		return config.NimbusThriftPort.Get(conf)
	}
	return config.NimbusPort.Get(conf)
}
