package cli

import (
	"os"

	"github.com/spf13/cobra"

	"rainband/shell-adapters/bridge"
)

func init() { register(shellBridgeCommand) }

func shellBridgeCommand(*app) *cobra.Command {
	return &cobra.Command{
		Use:    "shell-bridge",
		Short:  "Speak the protocol for a script that uses rainband.sh, which starts this",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return bridge.Serve(os.Stdin, os.Stdout, os.NewFile(3, "code"), os.NewFile(4, "answers"))
		},
	}
}
