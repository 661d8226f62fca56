package cli

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"syscall"

	"github.com/spf13/cobra"

	"rainband/daemon/internal/auth"
	"rainband/daemon/internal/config"
	"rainband/daemon/internal/hostport"
	"rainband/daemon/internal/nimbus"
	"rainband/daemon/internal/observe"
	"rainband/daemon/internal/ui"
)

func init() { register(uiCommand) }

func uiCommand(*app) *cobra.Command {
	var flags daemonFlags
	var token bool
	command := &cobra.Command{
		Use: "ui", Short: "Print a link that signs in to the cluster's web UI", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			conf, err := flags.clientConf()
			if err != nil {
				return err
			}
			client, credential, err := dialNimbus(conf)
			if err != nil {
				return err
			}
			text := credential.BearerToken()
			if !token {
				if text, err = client.UILink(command.Context()); err != nil {
					return forTerminal(err)
				}
			}
			_, err = fmt.Fprintln(command.OutOrStdout(), text)
			return err
		},
	}
	flags.add(command)
	command.Flags().BoolVar(&token, "token", false, "print the bearer token for Prometheus and scripts instead")
	return command
}

// startUI listens on the configured port. Only a port that the user chose must be free.
func startUI(options ui.Options, conf config.Values) (*ui.Server, error) {
	options.Port, options.Insist, options.Names = config.UIPort.Get(conf), config.UIPort.IsSet(conf), config.UINames.Get(conf)
	server, err := ui.Start(options)
	if errors.Is(err, syscall.EADDRINUSE) {
		err = fmt.Errorf("%w; stop what uses it, or set another ui.port", err)
	}
	return server, err
}

// webOptions says where a daemon serves HTTP, and to whom.
func webOptions(setup daemonSetup, credential *auth.Credential) (options ui.Options, err error) {
	options = ui.Options{Listen: cmp.Or(config.UIHost.Get(setup.Conf), setup.Listen), Token: credential.BearerToken(), Log: setup.Log}
	options.Host = options.Listen
	if !hostport.IsLoopback(options.Listen) {
		options.Certificate = &credential.ClientTLS().Certificates[0]
		if named := config.LocalHostname.Get(setup.Conf); named != "" {
			options.Host = named
		} else if hostport.IsWildcard(options.Host) {
			if options.Host, err = os.Hostname(); err != nil {
				return options, err
			}
		}
	}
	if file := config.UICertificate.Get(setup.Conf); file != "" {
		if options.Certificate, err = loadUICertificate(file); err != nil {
			return options, exitError{exitBadInput, fmt.Errorf("%s: %w", config.UICertificate.Name, err)}
		}
	}
	return options, nil
}

// startSupervisorMetrics listens for Prometheus and health checks, behind the web UI's guards.
func startSupervisorMetrics(setup daemonSetup, credential *auth.Credential) (*ui.Server, error) {
	options, err := webOptions(setup, credential)
	if err != nil {
		return nil, err
	}
	options.Port, options.Names = config.SupervisorMetricsPort.Get(setup.Conf), config.UINames.Get(setup.Conf)
	options.Insist, options.NoPage = true, true
	server, err := ui.Start(options)
	if err != nil {
		return nil, fmt.Errorf("%w; see %s", err, config.SupervisorMetricsPort.Name)
	}
	setup.Log.Info("serving metrics and health checks", "address", server.URL())
	return server, nil
}

// startClusterUI serves the cluster as a Nimbus of this process sees it. The link is kept out of the log.
func startClusterUI(ctx context.Context, setup daemonSetup, credential *auth.Credential, daemon *nimbus.Nimbus) (*ui.Server, error) {
	options, err := webOptions(setup, credential)
	if err != nil {
		return nil, err
	}
	server, err := startUI(options, setup.Conf)
	if err != nil {
		return nil, err
	}
	server.Show(ctx, observeCluster(ctx, setup, credential))
	daemon.SetUILink(server.Link())
	setup.Log.Info("serving the web UI; `rainband ui` prints a link that signs in", "address", server.URL())
	return server, nil
}

func loadUICertificate(file string) (*tls.Certificate, error) {
	path, err := homePath(file, "")
	if err != nil {
		return nil, err
	}
	pair, err := tls.LoadX509KeyPair(path, path)
	return &pair, err
}

// startRunUI serves on loopback alone, and needs no credential: the link is for whoever started the run.
func (f *runFlags) startRunUI() (*ui.Server, error) {
	settings, err := f.read()
	if err != nil {
		return nil, err
	}
	const loopback = "127.0.0.1"
	server, err := startUI(ui.Options{Listen: loopback, Host: loopback, Log: slog.New(slog.DiscardHandler)}, settings.Values())
	if err == nil {
		printLink(server)
	}
	return server, err
}

// logTo returns a run's log, and with --ui the journal that keeps its last lines too.
func (f *runFlags) logTo(screen slog.Handler) (*slog.Logger, *observe.Journal) {
	if f.ui == nil {
		return slog.New(screen), nil
	}
	journal := &observe.Journal{}
	return slog.New(journal.Tee(screen)), journal
}

// showInUI serves a run until withdraw is called. The context is stop, which a kill in the UI also ends.
func (f *runFlags) showInUI(stop context.Context, run observe.Run) (_ context.Context, withdraw func()) {
	if f.ui == nil {
		return stop, func() {}
	}
	shown, withdraw := context.WithCancel(context.WithoutCancel(stop))
	stop, kill := context.WithCancel(stop)
	run.Stop = kill
	f.ui.Show(shown, observeRun(shown, run, &f.storage))
	return stop, withdraw
}

func printLink(server *ui.Server) { fmt.Fprintln(os.Stderr, "Web UI:", server.Link()) }
