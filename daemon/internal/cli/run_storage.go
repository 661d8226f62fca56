package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"

	"rainband/daemon/internal/deadletter"
	"rainband/daemon/internal/durable"
	"rainband/daemon/internal/store"
	"rainband/daemon/internal/topology"
	"rainband/daemon/internal/worker"
	"rainband/daemon/internal/worker/checkpoint"
	"rainband/multilang/component"
	"rainband/multilang/formats"
)

// runStorage is where a run keeps its state, spools and dead letters.
type runStorage struct {
	dataDir     string // empty for a run that starts afresh and leaves nothing
	deadLetters string
	// browsable keeps dead letters in a store even if nothing else needs one.
	browsable bool
	// splitTotals resumes although `finish` will then see only the rest of the input.
	splitTotals bool
	db          *store.DB // nil if there is nothing to save
	undo        []func() error
}

// open fills in the worker's options. The caller must close the storage, even after an error.
func (s *runStorage) open(ctx context.Context, options *worker.Options) (err error) {
	top := options.Topology
	if s.deadLetters == "" {
		name := fmt.Sprintf("dead-letters/%s-%s-%d.jsonl", top.Name, time.Now().Format("20060102-150405"), os.Getpid())
		if s.deadLetters, err = homePath("", name); err != nil {
			s.deadLetters = name // there is no home folder
		}
	}
	letters := &runStore{file: deadletter.NewFile(s.deadLetters), name: top.Name, log: options.Log}
	options.DeadLetters = letters
	if options.DataDir, err = s.takeFolder(); err != nil {
		return err
	}
	var how []store.Option
	saves := s.dataDir != "" || top.Stateful() || top.Guarantee == topology.ExactlyOnce
	if s.dataDir == "" {
		if !saves && !s.browsable {
			return nil
		}
		how = append(how, store.Throwaway())
	}
	if s.db, err = store.Open(ctx, filepath.Join(options.DataDir, store.FileName), how...); err != nil {
		return err
	}
	s.undo = append(s.undo, s.db.Close)
	letters.db, letters.Store = s.db, s.db.Topology(top.Name, 0)
	if saves {
		options.Keeper, options.Store, options.SplitTotals = 1, letters, worker.RefuseSplit
	}
	if s.splitTotals {
		options.SplitTotals = worker.AcceptSplit
	}
	return nil
}

func (s *runStorage) takeFolder() (string, error) {
	if s.dataDir == "" {
		dir, err := os.MkdirTemp("", "rainband-run-")
		s.undo = append(s.undo, func() error { return os.RemoveAll(dir) })
		return dir, err
	}
	lock, err := durable.LockData(s.dataDir, formats.RunFolder)
	if err != nil {
		return "", err
	}
	s.undo = append(s.undo, func() error { lock.Release(); return nil })
	return filepath.Abs(s.dataDir)
}

// replayQueued sends the letters that `dead-letters --replay` has queued. One that cannot be sent stays queued.
func (s *runStorage) replayQueued(ctx context.Context, w *worker.Worker, options worker.Options) {
	if s.dataDir == "" {
		return
	}
	replayed, err := store.Replay(ctx, s.db, options.Topology.Name, store.LetterQuery{Queued: true}, store.SendEach(w.Inject))
	if replayed.Sent > 0 {
		options.Log.Info("replayed " + plural(replayed.Sent, "dead letter"))
	}
	for number, why := range replayed.Refusals {
		options.Log.Warn(fmt.Sprintf("dead letter %d cannot be replayed: %s", number, why))
	}
	if err != nil && ctx.Err() == nil {
		options.Log.Error("cannot replay dead letters", "error", err)
	}
}

func (s *runStorage) close() (err error) {
	for _, undo := range slices.Backward(s.undo) {
		err = errors.Join(err, undo())
	}
	s.undo = nil
	return err
}

// runStore copies each dead letter that reaches the store to the file that the exit message names.
type runStore struct {
	checkpoint.Store
	db    *store.DB
	file  *deadletter.File
	name  string
	log   *slog.Logger
	begun bool
}

func (s *runStore) Begin(ctx context.Context) (*checkpoint.Saved, error) {
	saved, err := s.Store.Begin(ctx)
	if err != nil || s.begun {
		return saved, err
	}
	switch s.begun = true; {
	case saved.Complete:
		s.log.Info("resuming a run that was complete; only new input will be read")
	case saved.Sequence > 0:
		s.log.Info("resuming from the last checkpoint")
	}
	return saved, nil
}

func (s *runStore) Commit(ctx context.Context, commit *checkpoint.Commit) error {
	if err := s.Store.Commit(ctx, commit); err != nil || len(commit.Letters) == 0 {
		return err
	}
	if err := s.file.Add(commit.Letters); err != nil {
		return component.FatalError{Err: err}
	}
	return nil
}

// Keys is asked only under exactly-once, where there is always a database.
func (s *runStore) Keys() (map[string]bool, error) {
	return s.db.LetterKeys(context.Background(), s.name)
}

func (s *runStore) Add(letters []deadletter.Letter) error {
	if s.db != nil {
		if err := s.db.AddLetters(context.Background(), s.name, letters); err != nil {
			return err
		}
	}
	return s.file.Add(letters)
}
