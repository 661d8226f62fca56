package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"rainband/daemon/internal/connector/file"
	"rainband/daemon/internal/connector/log"
	"rainband/daemon/internal/connector/stdout"
	"rainband/daemon/internal/topology"
	"rainband/daemon/internal/topology/source"
)

// topologyFlags are the flags of every command that takes a topology's PATH.
type topologyFlags struct {
	daemonFlags
	vars []string
}

// loaded is a checked topology and its folder. Call Close when the folder is no longer needed.
type loaded = source.Loaded

func (f *topologyFlags) add(command *cobra.Command) {
	f.daemonFlags.add(command)
	command.Flags().StringArrayVar(&f.vars, "var", nil, "fill ${name} in the topology, as `name=value`")
}

// load reads and checks the topology at path, and prints its notes.
func (f *topologyFlags) load(ctx context.Context, path string) (loaded, error) {
	options, err := f.options()
	if err != nil {
		return loaded{}, exitError{exitBadInput, err}
	}
	result, err := source.Open(ctx, path, options)
	for _, note := range result.Notes {
		fmt.Fprintln(os.Stderr, note)
	}
	if err != nil {
		return loaded{}, exitError{exitBadInput, err}
	}
	return result, nil
}

func (f *topologyFlags) options() (options source.Options, err error) {
	options.Options = topology.Options{Vars: map[string]string{}, Builtins: slices.Concat(file.Builtins(), stdout.Builtins(), log.Builtins())}
	for _, assignment := range f.vars {
		name, value, hasValue := strings.Cut(assignment, "=")
		if !hasValue || name == "" {
			return options, fmt.Errorf("--var %q is not of the form name=value", assignment)
		}
		options.Vars[name] = value
	}
	if options.WorkDir, err = os.Getwd(); err != nil {
		return options, err
	}
	options.Settings, err = f.settings()
	return options, err
}
