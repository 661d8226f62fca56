package cli

import (
	"context"
	"errors"
	"fmt"

	"rainband/daemon/internal/nimbus/api"
	"rainband/daemon/internal/worker/meter"
)

// allDaemons is the value of --daemon that names every one.
const allDaemons = "all"

// runOnDaemons shows or changes what Nimbuses and supervisors themselves log.
func (f *logLevelFlags) runOnDaemons(ctx context.Context, client *api.Client, args []string) error {
	var query api.DaemonLevelQuery
	if f.daemon != allDaemons {
		query.Daemon = f.daemon
	}
	levels, err := f.parse(args)
	if err == nil && (len(levels) > 1 || len(levels) == 1 && levels[0].Logger() != meter.RootLogger) {
		err = errors.New("a daemon has one level, and no components")
	}
	if err != nil {
		return exitError{exitBadInput, err}
	}
	if len(levels) == 1 {
		query.Set = &levels[0]
	}
	daemons, err := client.DaemonLevels(ctx, query)
	if err != nil {
		return err
	}
	var rows [][]any
	for _, d := range daemons {
		if d.Level == nil {
			err = errors.Join(err, fmt.Errorf("%s %s does not answer: %s", d.Role, d.ID, d.Problem))
		} else {
			rows = append(rows, append([]any{d.Role, d.ID, d.Address}, levelCells(*d.Level)...))
		}
	}
	return errors.Join(f.print(daemons, func(p *page) { p.table("DAEMON ID ADDRESS LEVEL FOR", rows) }), err)
}
