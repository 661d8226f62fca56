package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"rainband/daemon/internal/config"
	"rainband/daemon/internal/durable"
	"rainband/daemon/internal/hostport"
	"rainband/multilang/formats"
)

// A login is two files under ~/.rainband. Its credential is a copy, so that this machine's own daemons keep theirs.
const (
	loginFile           = "login.json"
	loginCredentialFile = "login.pem"
)

// savedLogin is the content of loginFile.
type savedLogin struct {
	Seeds []string `json:"seeds"`
}

func init() { register(loginCommand) }

func loginCommand(*app) *cobra.Command {
	var flags daemonFlags
	var credential string
	var forget bool
	command := &cobra.Command{
		Use:   "login HOST[:PORT]...",
		Short: "Point this machine's commands at a cluster",
		Args: func(command *cobra.Command, args []string) error {
			if forget {
				return cobra.NoArgs(command, args)
			}
			return cobra.MinimumNArgs(1)(command, args)
		},
		RunE: func(command *cobra.Command, hosts []string) error {
			if forget {
				return forgetLogin()
			}
			settings, err := flags.settings()
			if err != nil {
				return err
			}
			conf := settings.Values()
			config.NimbusSeeds.Set(conf, hosts)
			if credential != "" {
				config.CredentialFile.Set(conf, credential)
			}
			return forTerminal(logIn(command.Context(), conf))
		},
	}
	flags.add(command)
	command.Flags().StringVar(&credential, "credential", "", "a copy of the cluster's ~/.rainband/credential.pem, as a `FILE`")
	command.Flags().BoolVar(&forget, "forget", false, "go back to the cluster that storm.yaml names, or this machine's")
	return command
}

// logIn saves the way to a cluster, once it has been seen to work.
func logIn(ctx context.Context, conf config.Values) error {
	client, credential, err := dialNimbus(conf)
	if err != nil {
		return err
	}
	daemons, err := client.Cluster(ctx)
	if err != nil {
		return err
	}
	seeds := hostport.WithPort(config.NimbusSeeds.Get(conf), nimbusPort(conf))
	for _, nimbus := range daemons.Nimbuses {
		if len(daemons.Nimbuses) > 1 && !slices.Contains(seeds, nimbus.Address) {
			seeds = append(seeds, nimbus.Address)
		}
	}
	if err := saveLogin(seeds, credential.Path); err != nil {
		return err
	}
	progressf("commands now go to %s", strings.Join(seeds, ", "))
	return nil
}

func loginPaths() (settings, credential string, err error) {
	if settings, err = homePath("", loginFile); err == nil {
		credential, err = homePath("", loginCredentialFile)
	}
	return settings, credential, err
}

func saveLogin(seeds []string, credentialSource string) error {
	path, credentialPath, err := loginPaths()
	if err != nil {
		return err
	}
	text, err := formats.Login.Marshal(savedLogin{seeds})
	if err != nil {
		return err
	}
	credential, err := os.ReadFile(credentialSource)
	if err == nil {
		err = durable.WriteFile(credentialPath, credential)
	}
	if err != nil {
		return err
	}
	return durable.WriteFile(path, text)
}

// readLogin returns the settings that a login saved, which are empty if there is none.
func readLogin() (config.Values, error) {
	login := config.Values{}
	path, credentialPath, homeless := loginPaths()
	text, err := os.ReadFile(path)
	if homeless != nil || errors.Is(err, fs.ErrNotExist) {
		return login, nil
	}
	var saved savedLogin
	if err == nil {
		err = formats.Login.Unmarshal("it", text, &saved)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s; log in again, or use `rainband login --forget`: %w", path, err)
	}
	config.NimbusSeeds.Set(login, saved.Seeds)
	config.CredentialFile.Set(login, credentialPath)
	return login, nil
}

func forgetLogin() error {
	path, credentialPath, err := loginPaths()
	if err != nil {
		return err
	}
	return errors.Join(os.RemoveAll(path), os.RemoveAll(credentialPath))
}
