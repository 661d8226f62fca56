package cli

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"rainband/daemon/internal/nimbus/api"
	"rainband/daemon/internal/worker/meter"
)

func init() { register(logLevelCommand) }

type logLevelFlags struct {
	reportFormat
	lasts, daemon string
	set, remove   []string
}

func logLevelCommand(*app) *cobra.Command {
	var flags logLevelFlags
	command := &cobra.Command{
		Use: "log-level NAME [[COMPONENT=]LEVEL]...", Aliases: []string{"set_log_level"},
		Args: func(command *cobra.Command, args []string) error {
			if flags.daemon != "" {
				return nil
			}
			return cobra.MinimumNArgs(1)(command, args)
		},
		Short: "Show or change what a running topology or daemon logs",
		Long: "Show or change what a running topology logs. The levels are debug, info, warn and error.\n" +
			"Without a component, or with " + meter.RootLogger + ", a level is that of the whole topology.\n" +
			"With --daemon, there is no NAME, and the level is that of the daemon's own log.",
	}
	command.Flags().StringVar(&flags.lasts, "for", "", "go back after this `DURATION`")
	command.Flags().StringArrayVarP(&flags.set, "log-setting", "l", nil, "set a level in Storm's way, as `COMPONENT=LEVEL[:SECS]`")
	command.Flags().StringArrayVarP(&flags.remove, "remove", "r", nil, "remove the level of a `COMPONENT`")
	command.Flags().StringVar(&flags.daemon, "daemon", "", "act on `DAEMONS`: all, nimbus, supervisor, an id or a host")
	return clientCommand(flags.add(command), flags.run)
}

func (f *logLevelFlags) run(ctx context.Context, client *api.Client, args []string) error {
	if f.daemon != "" {
		return f.runOnDaemons(ctx, client, args)
	}
	levels, err := f.parse(args[1:])
	if err != nil {
		return exitError{exitBadInput, err}
	}
	for _, level := range levels {
		if err := client.SetLogLevel(ctx, args[0], level); err != nil {
			return err
		}
	}
	status, err := client.Status(ctx, args[0])
	if err != nil {
		return err
	}
	return f.print(meter.InForce(status.LogLevels), func(p *page) { p.logLevels(status.LogLevels) })
}

func (f *logLevelFlags) parse(args []string) (levels []meter.LogLevel, err error) {
	add := func(logger, level, timeout string) {
		parsed, bad := meter.ParseLogLevel(logger, level, timeout)
		levels, err = append(levels, parsed), errors.Join(err, bad)
	}
	for _, logger := range f.remove {
		add(logger, "", "")
	}
	for _, setting := range append(f.set, args...) {
		logger, level, named := strings.Cut(setting, "=")
		if !named {
			logger, level = meter.RootLogger, setting
		}
		level, timeout, timed := strings.Cut(level, ":")
		if !timed {
			timeout = f.lasts
		}
		if level == "" {
			return nil, errors.New("a level is missing; use debug, info, warn or error")
		}
		add(logger, level, timeout)
	}
	return levels, err
}

func (p *page) logLevels(levels []meter.LogLevel) {
	if len(levels) == 0 {
		p.linef("Everything logs at info.")
		return
	}
	var rows [][]any
	for _, level := range levels {
		rows = append(rows, append([]any{level.Logger()}, levelCells(level)...))
	}
	p.table("COMPONENT LEVEL FOR", rows)
}

// levelCells gives a level's name, and how long it has left.
func levelCells(level meter.LogLevel) []any {
	left := "-"
	if !level.Until.IsZero() {
		left = time.Until(level.Until).Round(time.Second).String()
	}
	return []any{strings.ToLower(level.Level.String()), left}
}
