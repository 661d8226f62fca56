// Package cli is the command line. Each file adds its own commands with register.
// It is the only package that wires connectors and children into a worker.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"rainband/daemon/internal/terminal"
)

// Exit statuses.
const (
	exitFault        = 1
	exitBadInput     = 2 // a bad topology or command line
	exitDeadLettered = 3
)

// exitError gives an error an exit status other than exitFault.
type exitError struct {
	status int
	err    error
}

func (e exitError) Error() string { return e.err.Error() }
func (e exitError) Unwrap() error { return e.err }

// app is what every command shares. A command's own context ends on the first interrupt.
type app struct {
	// force ends on the second interrupt.
	force context.Context
}

var commands []func(*app) *cobra.Command

func register(constructors ...func(*app) *cobra.Command) {
	commands = append(commands, constructors...)
}

func rootCommand(shared *app) *cobra.Command {
	root := &cobra.Command{
		Use:           "rainband",
		Short:         "Stream topologies with spouts and bolts in any language",
		Version:       buildVersion(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	for _, constructor := range commands {
		root.AddCommand(constructor(shared))
	}
	addGuidance(root)
	addCompletions(root)
	return root
}

// Main runs one command and returns its exit status. stop asks it to wind down, and force to give up on that.
func Main(stop, force context.Context, args []string) int {
	accepted := false
	root := rootCommand(&app{force: force})
	root.PersistentPreRunE = func(command *cobra.Command, _ []string) error {
		err := command.ValidateFlagGroups() // cobra would do so only after this
		accepted = err == nil
		return err
	}
	root.SetArgs(args)
	command, err := root.ExecuteContextC(stop)
	if err == nil {
		return 0
	}
	if errors.Is(err, context.Canceled) && stop.Err() != nil {
		err = errors.New("interrupted")
	}
	fmt.Fprintln(os.Stderr, "rainband:", terminal.Block(err.Error()))
	if !accepted {
		fmt.Fprintf(os.Stderr, "See '%s --help'.\n", command.CommandPath())
		return exitBadInput
	}
	if exit, ok := errors.AsType[exitError](err); ok {
		return exit.status
	}
	return exitFault
}
