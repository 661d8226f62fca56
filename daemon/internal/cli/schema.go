package cli

import (
	"encoding/json"

	"github.com/spf13/cobra"

	"rainband/daemon/internal/topology"
)

func init() { register(schemaCommand) }

func schemaCommand(*app) *cobra.Command {
	return &cobra.Command{
		Use: "schema", Short: "Print a JSON Schema of topology.yaml, for editors", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			encoder := json.NewEncoder(command.OutOrStdout())
			encoder.SetIndent("", "  ")
			return encoder.Encode(topology.Schema(builtins()))
		},
	}
}
