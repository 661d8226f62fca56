package cli

import (
	"fmt"
	"os"
	"syscall"

	"github.com/spf13/cobra"

	"rainband/daemon/internal/sdkpath"
	"rainband/multilang/process"
)

func init() { register(execCommand) }

func execCommand(*app) *cobra.Command {
	command := &cobra.Command{
		Use:     "exec -- COMMAND [ARG...]",
		Short:   "Run a command, such as a test runner, with the SDKs on its search paths",
		Example: "  rainband exec -- python3 -m unittest",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			env, err := sdkpath.Env(os.Environ())
			if err != nil {
				return err
			}
			program, err := process.LookPath(args[0], ".", env)
			if err != nil {
				return err
			}
			return fmt.Errorf("running %s: %w", program, syscall.Exec(program, args, env))
		},
	}
	command.Flags().SetInterspersed(false)
	return command
}
