package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"rainband/daemon/internal/topology"
)

func init() { register(validateCommand) }

func validateCommand(*app) *cobra.Command {
	var flags topologyFlags
	var asJSON, asGraph bool
	command := &cobra.Command{
		Use:   "validate [PATH]",
		Short: "Check a topology and report every mistake, without starting its components",
		Args:  cobra.ArbitraryArgs,
		RunE: func(command *cobra.Command, args []string) error {
			result, err := flags.loadArgs(command.Context(), args)
			if err != nil {
				return err
			}
			defer result.Close()
			if asGraph {
				_, err := io.WriteString(command.OutOrStdout(), result.Topology.Mermaid())
				return err
			}
			if asJSON {
				return printJSON(result.Topology.Masked(), "  ")
			}
			return printValid(command.OutOrStdout(), result.Topology)
		},
	}
	flags.add(command)
	flags.addStormJar(command)
	command.Flags().BoolVar(&asJSON, "json", false, "print the topology with its defaults filled in and its secrets masked")
	command.Flags().BoolVar(&asGraph, "graph", false, "print the graph as a Mermaid flowchart")
	command.MarkFlagsMutuallyExclusive("json", "graph")
	return command
}

func printValid(out io.Writer, top *topology.Topology) error {
	roles, tasks := map[topology.Role]int{}, 0
	for _, c := range top.Components {
		roles[c.Role]++
		tasks += c.Tasks
	}
	_, err := fmt.Fprintf(out, "%s is valid: %s, %s, %s, %s\n", top.Name,
		plural(roles[topology.Spout], "spout"), plural(roles[topology.Bolt], "bolt"), plural(tasks, "task"), top.Guarantee)
	return err
}
