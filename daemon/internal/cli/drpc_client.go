package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"

	"github.com/spf13/cobra"

	"rainband/daemon/internal/config"
	"rainband/daemon/internal/drpc"
	"rainband/daemon/internal/hostport"
	"rainband/daemon/internal/terminal"
)

func init() { register(drpcClientCommand) }

func drpcClientCommand(*app) *cobra.Command {
	var flags daemonFlags
	var function string
	command := &cobra.Command{
		Use:   "drpc-client {-f FUNCTION ARG... | FUNCTION ARG...}",
		Short: "Call DRPC functions",
		Long:  "Call one function with each argument or, without -f, each pair of a function and its argument.",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if function == "" && len(args)%2 == 1 {
				return exitError{exitBadInput, errors.New("give pairs of a function and an argument, or name the function with -f")}
			}
			settings, err := flags.settings()
			for name := function; err == nil && len(args) > 0; args = args[1:] {
				if function == "" {
					name, args = args[0], args[1:]
				}
				var result string
				if result, err = callDRPC(command.Context(), settings.Values(), name, args[0]); err == nil {
					_, err = fmt.Fprintln(command.OutOrStdout(), terminal.Block(name+` "`+args[0]+`" => "`+result+`"`))
				}
			}
			return err
		},
	}
	flags.add(command)
	command.Flags().StringVarP(&function, "function", "f", "", "the `FUNCTION` to call with each argument")
	return command
}

// callDRPC tries the daemons in turn, until one can be reached.
func callDRPC(ctx context.Context, conf config.Values, function, args string) (string, error) {
	scheme := "http://"
	if config.DRPCCertificate.Get(conf) != "" {
		scheme = "https://"
	}
	unreached := []error{fmt.Errorf("no DRPC daemon of %s answers", config.DRPCServers.Name)}
	for _, host := range config.DRPCServers.Get(conf) {
		client := drpc.Client{
			HTTP: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}, Token: config.DRPCToken.Get(conf),
			URL: scheme + hostport.Join(hostport.Host(host), config.DRPCHTTPPort.Get(conf)),
		}
		result, err := client.Call(ctx, function, args)
		if failure, isNetwork := errors.AsType[*net.OpError](err); !isNetwork || failure.Op != "dial" {
			return result, err
		}
		unreached = append(unreached, err)
	}
	return "", errors.Join(unreached...)
}
