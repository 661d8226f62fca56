package cli

import (
	"fmt"
	"log/slog"
	"os"
	"syscall"

	"github.com/spf13/cobra"

	"rainband/daemon/internal/topology"
	"rainband/multilang/process"
)

func init() { register(execCommand) }

func execCommand(*app) *cobra.Command {
	command := &cobra.Command{
		Use:     "exec -- COMMAND [ARG...]",
		Short:   "Run a command, such as a test runner, with the SDKs and this folder's dependencies",
		Example: "  rainband exec -- python3 -m unittest",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			log := slog.New(slog.NewTextHandler(os.Stderr, nil))
			options, err := workerOptions(command.Context(), &topology.Topology{}, ".", log)
			if err != nil {
				return err
			}
			program, err := process.LookPath(args[0], ".", options.Env)
			if err != nil {
				return err
			}
			return fmt.Errorf("running %s: %w", program, syscall.Exec(program, args, options.Env))
		},
	}
	command.Flags().SetInterspersed(false)
	return command
}
