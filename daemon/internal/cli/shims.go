package cli

import (
	"github.com/spf13/cobra"

	"rainband/daemon/internal/scaffold"
	"rainband/daemon/internal/sdkpath"
)

func init() { register(shimsCommand) }

func shimsCommand(*app) *cobra.Command {
	return &cobra.Command{
		Use:   "shims DIR",
		Short: "Write storm.py, storm.rb and storm.js: Storm's API on the batched protocol",
		Long: "Write storm.py, storm.rb and storm.js: Storm's API on the batched protocol.\n" +
			"A different file of the same name is kept, with .orig added to its name.",
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			shims, err := sdkpath.Shims()
			if err != nil {
				return err
			}
			return writeFiles(command, scaffold.Files(shims).Replace, args[0])
		},
	}
}
