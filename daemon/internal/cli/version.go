package cli

import (
	"cmp"
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"rainband/multilang/protocol"
)

// commit is set by the Makefile, through the linker.
var commit string

func init() { register(versionCommand) }

func versionCommand(*app) *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version and commit of this binary", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(command.OutOrStdout(), "rainband version", buildVersion())
			return err
		},
	}
}

func buildVersion() string {
	return fmt.Sprintf("%s (commit %s, %s, %s/%s)",
		protocol.Release, cmp.Or(commit, "unknown"), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
