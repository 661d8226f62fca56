package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/syntax"

	"rainband/daemon/internal/scaffold"
	"rainband/daemon/internal/topology/streamparse"
)

func init() { register(initCommand) }

func initCommand(*app) *cobra.Command {
	var language string
	var from streamparse.Options
	command := &cobra.Command{
		Use:   "init [DIR]",
		Short: "Start a project with a test, or add a topology file to a streamparse project",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			switch {
			case from.Project != "" && len(args) > 0:
				return exitError{exitBadInput, errors.New("--from writes into that project, so it takes no DIR")}
			case from.Project != "":
				return convertProject(command, from)
			case from.Topology != "" || from.Environment != "":
				return exitError{exitBadInput, errors.New("--topology and --environment go with --from")}
			}
			return startProject(command, filepath.Clean(filepath.Join(args...)), language)
		},
	}
	flags := command.Flags()
	flags.StringVar(&language, "lang", "python", "one of "+strings.Join(scaffold.Languages(), ", "))
	flags.StringVar(&from.Project, "from", "", "the `folder` of a streamparse project to convert")
	flags.StringVar(&from.Topology, "topology", "", "with --from: the topology's `name`, if there are several")
	flags.StringVar(&from.Environment, "environment", "", "with --from: the environment's `name`, if there are several")
	command.MarkFlagsMutuallyExclusive("lang", "from")
	return command
}

func startProject(command *cobra.Command, dir, language string) error {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	project, err := scaffold.New(language, filepath.Base(absolute))
	if err != nil {
		return exitError{exitBadInput, err}
	}
	if err := writeFiles(command, project.Files.Add, dir); err != nil {
		return err
	}
	printNextSteps(command, dir, "rainband run", "rainband exec -- "+project.Test)
	return nil
}

func convertProject(command *cobra.Command, options streamparse.Options) error {
	options.Env = os.Environ()
	result, err := streamparse.Convert(command.Context(), options)
	if err != nil {
		return exitError{exitBadInput, err}
	}
	if err := writeFiles(command, scaffold.Files(result.Files).Add, options.Project); err != nil {
		return err
	}
	for _, note := range result.Notes {
		command.PrintErrln("note:", note)
	}
	printNextSteps(command, options.Project, "rainband run")
	return nil
}

// writeFiles lists what was written, even if not everything could be.
func writeFiles(command *cobra.Command, write func(dir string) ([]scaffold.Change, error), dir string) error {
	changes, err := write(dir)
	for _, change := range changes {
		line := "wrote " + change.Path
		if change.Kept != "" {
			line += "; the old one is " + change.Kept
		}
		_, printErr := fmt.Fprintln(command.OutOrStdout(), line)
		err = errors.Join(err, printErr)
	}
	if errors.As(err, new(scaffold.InTheWayError)) {
		return exitError{exitBadInput, err}
	}
	if err == nil && len(changes) == 0 {
		command.PrintErrln("Every file is up to date.")
	}
	return err
}

func printNextSteps(command *cobra.Command, dir string, steps ...string) {
	if quoted, err := syntax.Quote(dir, syntax.LangBash); err == nil && filepath.Clean(dir) != "." {
		steps = append([]string{"cd " + quoted}, steps...)
	}
	command.PrintErrf("\nNext:\n  %s\n", strings.Join(steps, "\n  "))
}
