package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"rainband/daemon/internal/nimbus/api"
	"rainband/daemon/internal/observe"
	"rainband/daemon/internal/store"
	"rainband/multilang/formats"
)

// savedData is what topologies have saved: on a cluster, as [api.Client] reaches it, or in the folder of a run.
type savedData = observe.Saved

// savedDataCommand has a command run an action on the cluster, or on --data-dir. Its first argument is a topology's name.
func savedDataCommand(command *cobra.Command, action func(ctx context.Context, data savedData, args []string) error) *cobra.Command {
	flags := &daemonFlags{}
	flags.add(command)
	dir := command.Flags().String("data-dir", "", "use the `DIR` of a run, and not the cluster")
	act := func(ctx context.Context, data savedData, args []string) error {
		if err := action(ctx, data, args); !errors.Is(err, syscall.EPIPE) {
			return err
		}
		return nil
	}
	command.RunE = func(command *cobra.Command, args []string) error {
		if !command.Flags().Changed("data-dir") {
			return flags.withClient(func(ctx context.Context, client *api.Client, args []string) error { return act(ctx, client, args) })(command, args)
		}
		db, err := openRunData(command.Context(), *dir, args[0])
		if err != nil {
			return err
		}
		return errors.Join(act(command.Context(), runData{db}, args), db.Close())
	}
	return command
}

func openRunData(ctx context.Context, dir, name string) (*store.DB, error) {
	if err := formats.RunFolder.CheckFolder(dir); err != nil {
		return nil, err
	}
	db, err := store.Open(ctx, filepath.Join(dir, store.FileName), store.MustExist())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%q has no %s, so it is not the --data-dir of a run", dir, store.FileName)
	}
	if err != nil {
		return nil, err
	}
	names, err := db.Names(ctx)
	if err == nil && !slices.Contains(names, name) {
		err = fmt.Errorf("%s has no topology named %.80q; it has: %s", dir, name, strings.Join(names, ", "))
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// runData is the store in a run's folder. The run may be going on.
type runData struct{ db *store.DB }

func (d runData) State(ctx context.Context, name string, query store.StateQuery) (io.ReadCloser, error) {
	bolts, err := d.db.Bolts(ctx, name)
	if err == nil && !slices.Contains(bolts, query.Bolt) {
		err = store.NoStateError(name, query.Bolt, bolts)
	}
	if err != nil {
		return nil, err
	}
	return d.db.State(ctx, name, query)
}

func (d runData) Letters(ctx context.Context, name string, after api.LetterID, limit int) (api.Letters, error) {
	page, err := d.db.Letters(ctx, name, store.LetterQuery{After: after.Number, Limit: limit, Uncounted: limit == 0})
	letters := api.Letters{Total: page.Total}
	letters.Add("", page)
	return letters, err
}

// ReplayLetters only queues them, for the run to find.
func (d runData) ReplayLetters(ctx context.Context, name string, choice api.LetterChoice) (api.LettersDone, error) {
	return changeLetters(ctx, d.db.QueueLetters, name, choice)
}

func (d runData) PurgeLetters(ctx context.Context, name string, choice api.LetterChoice) (api.LettersDone, error) {
	return changeLetters(ctx, d.db.RemoveLetters, name, choice)
}

func changeLetters(
	ctx context.Context, change func(context.Context, string, store.LetterQuery) (int, error), name string, choice api.LetterChoice,
) (done api.LettersDone, err error) {
	if query := choice.On(""); choice.All || len(query.Numbers) > 0 {
		done.Done, err = change(ctx, name, query)
	}
	return done, err
}
