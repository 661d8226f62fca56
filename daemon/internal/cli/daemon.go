package cli

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"rainband/daemon/internal/auth"
	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/cluster/zookeeper"
	"rainband/daemon/internal/config"
	"rainband/daemon/internal/hostport"
	"rainband/daemon/internal/worker/meter"
)

// daemonFlags are --config and -c, for commands that load no topology.
type daemonFlags struct {
	file      string
	overrides []string
}

func (f *daemonFlags) add(command *cobra.Command) {
	command.Flags().StringVar(&f.file, "config", "", "read settings from `FILE` and not from ~/.storm/storm.yaml")
	command.Flags().StringArrayVarP(&f.overrides, "conf", "c", nil, "override one setting, as `key=value`")
}

func (f *daemonFlags) read() (config.Settings, error) {
	settings, err := config.Load(f.file, f.overrides)
	if err != nil {
		return settings, exitError{exitBadInput, err}
	}
	return settings, nil
}

// settings reads the configuration, and prints its notes.
func (f *daemonFlags) settings() (config.Settings, error) {
	settings, err := f.read()
	if err != nil {
		return settings, err
	}
	for _, note := range settings.Notes {
		fmt.Fprintln(os.Stderr, note)
	}
	return settings, nil
}

// daemonSetup is a daemon's configuration, with what depends on the machine worked out.
type daemonSetup struct {
	Conf config.Values
	// LocalDir and CredentialFile are absolute.
	LocalDir, CredentialFile string
	// Listen is the address to bind, and Host the name to give others.
	Listen, Host string
	Log          *slog.Logger
	LogLevels    *meter.Levels
}

// daemonCommand adds the settings flags to a command, and has it run a daemon.
func daemonCommand(command *cobra.Command, run func(context.Context, daemonSetup) error) *cobra.Command {
	var flags daemonFlags
	flags.add(command)
	command.Args = cobra.NoArgs
	command.RunE = func(command *cobra.Command, _ []string) error {
		setup, err := flags.load()
		if err != nil {
			return err
		}
		return run(command.Context(), setup)
	}
	return command
}

func (f *daemonFlags) load() (daemonSetup, error) {
	settings, err := f.settings()
	if err != nil {
		return daemonSetup{}, err
	}
	conf := settings.Values()
	setup := daemonSetup{Conf: conf, Listen: config.ListenAddress.Get(conf), LogLevels: &meter.Levels{}}
	setup.Log = setup.LogLevels.Logger(slog.New(slog.NewTextHandler(os.Stderr, nil)))
	if setup.LocalDir, err = homePath(config.LocalDir.Get(conf), "local"); err != nil {
		return setup, err
	}
	if setup.CredentialFile, err = homePath(config.CredentialFile.Get(conf), auth.FileName); err != nil {
		return setup, err
	}
	setup.Host = cmp.Or(config.LocalHostname.Get(conf), setup.Listen)
	if hostport.IsWildcard(setup.Host) {
		setup.Host, err = os.Hostname()
	}
	return setup, err
}

// homePath makes a configured path absolute. If it is empty, the result is name under ~/.rainband.
func homePath(configured, name string) (string, error) {
	inHome, underHome := strings.CutPrefix(cmp.Or(configured, "~/.rainband/"+name), "~/")
	if !underHome {
		return filepath.Abs(configured)
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, inHome), err
}

// zooKeeper says how this daemon reaches ZooKeeper.
func (s daemonSetup) zooKeeper(credential *auth.Credential) (options zookeeper.Options, err error) {
	options = zookeeper.Options{
		Servers:        hostport.WithPort(config.ZooKeeperServers.Get(s.Conf), config.ZooKeeperPort.Get(s.Conf)),
		Root:           config.ZooKeeperRoot.Get(s.Conf),
		SessionTimeout: config.ZooKeeperSessionTimeout.Get(s.Conf),
		ConnectTimeout: config.ZooKeeperConnectionTimeout.Get(s.Conf),
		Log:            s.Log,
	}
	if slices.ContainsFunc(options.Servers, isElsewhere) && hostport.IsLoopback(s.Listen) {
		s.Log.Warn("no other machine can reach this daemon or its workers, since it listens on loopback; " +
			"for a cluster of several, set rainband.listen.address to 0.0.0.0")
	}
	options.User, options.Password = credential.ZooKeeperDigest()
	if config.ZooKeeperTLS.Get(s.Conf) {
		options.TLS, err = zooKeeperTLS(config.ZooKeeperTrustStore.Get(s.Conf), config.ZooKeeperKeyStore.Get(s.Conf))
	}
	return options, err
}

// connect opens the cluster's store, and fails if ZooKeeper does not answer soon.
func (s daemonSetup) connect(ctx context.Context, credential *auth.Credential) (cluster.Store, error) {
	options, err := s.zooKeeper(credential)
	if err != nil {
		return nil, err
	}
	return zookeeper.Connect(ctx, options)
}

func zooKeeperTLS(trustStore, keyStore string) (*tls.Config, error) {
	settings := &tls.Config{MinVersion: tls.VersionTLS12}
	if trustStore != "" {
		authorities, err := os.ReadFile(trustStore)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", config.ZooKeeperTrustStore.Name, err)
		}
		settings.RootCAs = x509.NewCertPool()
		if !settings.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("%s: %s holds no PEM certificate", config.ZooKeeperTrustStore.Name, trustStore)
		}
	}
	if keyStore != "" {
		pair, err := tls.LoadX509KeyPair(keyStore, keyStore)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", config.ZooKeeperKeyStore.Name, err)
		}
		settings.Certificates = []tls.Certificate{pair}
	}
	return settings, nil
}

func isElsewhere(address string) bool { return !hostport.IsLoopback(address) }
