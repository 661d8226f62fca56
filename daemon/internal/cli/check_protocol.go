package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"rainband/daemon/internal/sdkpath"
	"rainband/daemon/internal/terminal"
	"rainband/multilang/conformance"
)

func init() { register(checkProtocolCommand) }

func checkProtocolCommand(*app) *cobra.Command {
	var (
		program conformance.Program
		report  conformanceReport
		only    string
	)
	command := &cobra.Command{
		Use:   "check-protocol -- COMMAND [ARG...]",
		Short: "Check that a library speaks the batched protocol",
		Long: "Check that a library speaks the batched protocol.\n\n" +
			"COMMAND is a program written with the library, as docs/conformance.md specifies.",
		Example: "  rainband check-protocol -- node conformance.js",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, args []string) (err error) {
			if program.Timeout <= 0 {
				return exitError{exitBadInput, errors.New("--timeout must be positive")}
			}
			program.Argv, program.Dir, report.out = args, ".", command.OutOrStdout()
			if program.Env, err = sdkpath.Env(os.Environ()); err != nil {
				return err
			}
			if program.Env, err = sdkpath.GoEnv(program.Env, program.Dir); err != nil {
				return err
			}
			if err := conformance.Run(command.Context(), program, only, report.add); err != nil {
				return errors.New(terminal.Block(err.Error()))
			}
			return report.finish()
		},
	}
	command.Flags().SetInterspersed(false)
	command.Flags().StringVar(&only, "only", "", "run the scenarios whose names contain `TEXT`")
	command.Flags().DurationVar(&program.Timeout, "timeout", 20*time.Second, "how long to wait for each answer")
	command.Flags().BoolVar(&report.verbose, "verbose", false, "show every exchange, not only those that failed")
	return command
}

type conformanceReport struct {
	out                         io.Writer
	verbose                     bool
	passed, failed, unsupported int
}

func (r *conformanceReport) add(outcome conformance.Outcome) {
	var text string
	switch {
	case outcome.Unsupported != "":
		r.unsupported++
		text = fmt.Sprintf("unsupported  %s (needs %s)", outcome.Scenario, outcome.Unsupported)
	case outcome.Err != nil:
		r.failed++
		text = fmt.Sprintf("FAIL         %s\n%v", outcome.Scenario, outcome.Err)
	default:
		r.passed++
		text = "ok           " + outcome.Scenario
	}
	if outcome.Err != nil || r.verbose {
		text = strings.Join(append([]string{text}, outcome.Exchange...), "\n")
		if outcome.Stderr != "" {
			text += "\nstderr:\n" + strings.TrimRight(outcome.Stderr, "\n")
		}
	}
	fmt.Fprintln(r.out, strings.ReplaceAll(terminal.Block(text), "\n", "\n    "))
}

func (r *conformanceReport) finish() error {
	fmt.Fprintf(r.out, "%d passed, %d failed, %d unsupported\n", r.passed, r.failed, r.unsupported)
	if r.failed > 0 {
		return errors.New("the library does not conform")
	}
	return nil
}
