package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"rainband/daemon/internal/auth"
	"rainband/daemon/internal/config"
	"rainband/daemon/internal/hostport"
	"rainband/daemon/internal/nimbus/api"
	"rainband/daemon/internal/terminal"
)

const (
	// startPatience lets a command follow `rainband dev &` at once, before there is a listener or even a credential.
	startPatience  = 2 * time.Second
	credentialPoll = 20 * time.Millisecond
)

// clientAction is the work of a command that talks to Nimbus.
type clientAction func(ctx context.Context, client *api.Client, args []string) error

// clientCommand adds the settings flags to a command, and has it run an action.
func clientCommand(command *cobra.Command, action clientAction) *cobra.Command {
	flags := &daemonFlags{}
	flags.add(command)
	command.RunE = flags.withClient(action)
	return command
}

func (f *daemonFlags) withClient(action clientAction) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		conf, err := f.clientConf()
		if err != nil {
			return err
		}
		client, err := awaitNimbus(conf)
		if errors.Is(err, auth.ErrMissing) {
			return noCluster(command, err)
		} else if err != nil {
			return err
		}
		return forTerminal(action(command.Context(), client, args))
	}
}

// noCluster explains a missing credential to someone who may never have started a cluster.
func noCluster(command *cobra.Command, missing error) error {
	advice := "start one with `rainband dev`, or name one with `rainband login`"
	if command.Flags().Lookup("data-dir") != nil {
		advice += "; for what `rainband run` saved, pass its --data-dir"
	}
	return fmt.Errorf("this machine knows of no cluster; %s\n(%w)", advice, missing)
}

// clientConf is the machine's settings with the login laid over them, unless this command names a cluster itself.
func (f *daemonFlags) clientConf() (config.Values, error) {
	settings, err := f.read()
	if err != nil {
		return nil, err
	}
	named := f.file != ""
	for _, key := range []string{config.NimbusSeeds.Name, config.NimbusPort.Name, config.NimbusThriftPort.Name} {
		named = named || settings.Flags[key] != nil || os.Getenv(config.EnvName(key)) != ""
	}
	if named {
		return settings.Values(), nil
	}
	login, err := readLogin()
	return config.Merge(settings.Machine, login, settings.Flags), err
}

func awaitNimbus(conf config.Values) (*api.Client, error) {
	for began := time.Now(); ; time.Sleep(credentialPoll) {
		client, _, err := dialNimbus(conf)
		if err == nil {
			client.StartPatience = startPatience
		}
		if !errors.Is(err, auth.ErrMissing) || time.Since(began) >= startPatience {
			return client, err
		}
	}
}

func dialNimbus(conf config.Values) (*api.Client, *auth.Credential, error) {
	path, err := homePath(config.CredentialFile.Get(conf), auth.FileName)
	if err != nil {
		return nil, nil, err
	}
	credential, err := auth.Load(path)
	if err != nil {
		return nil, nil, err
	}
	seeds := hostport.WithPort(config.NimbusSeeds.Get(conf), nimbusPort(conf))
	if len(seeds) == 0 {
		return nil, nil, exitError{exitBadInput, errors.New("nimbus.seeds is empty")}
	}
	client := api.NewClient(credential, seeds)
	client.OnDelay = func(why string) { progressf("waiting for a Nimbus to lead (%s)", why) }
	return client, credential, nil
}

// forTerminal makes an error safe to print, since one from the cluster may quote a component's output.
func forTerminal(err error) error {
	if err == nil {
		return nil
	}
	text := terminal.Block(err.Error())
	if errors.Is(err, api.ErrUnreachable) {
		text += "\nStart one with `rainband dev` or `rainband nimbus`, or name the cluster with `rainband login`."
	}
	if exit, ok := errors.AsType[exitError](err); ok {
		return exitError{exit.status, errors.New(text)}
	}
	return errors.New(text)
}
