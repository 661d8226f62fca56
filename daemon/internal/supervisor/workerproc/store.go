package workerproc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"rainband/daemon/internal/config"
	"rainband/daemon/internal/deadletter"
	"rainband/daemon/internal/gate"
	"rainband/daemon/internal/store"
	"rainband/daemon/internal/topology"
	"rainband/daemon/internal/worker"
	"rainband/multilang/component"
)

// letterRetryPause separates attempts to keep dead letters in a store that fails.
const letterRetryPause = 500 * time.Millisecond

// OpenStore opens the database at a rainband.store.url, or if that is empty the SQLite file in a data folder.
func OpenStore(ctx context.Context, url, dataDir string, options ...store.Option) (*store.DB, error) {
	if url == "" {
		return store.Open(ctx, filepath.Join(dataDir, store.FileName), options...)
	}
	key := config.StoreURL
	_, conf, err := topology.ResolveEnv(&topology.Component{Role: "key", ID: key.Name}, config.Values{key.Name: url}, os.LookupEnv)
	if err != nil {
		return nil, err
	}
	url, _ = conf[key.Name].(string)
	if err := store.CheckURL(url); err != nil {
		return nil, fmt.Errorf("%s: %w", key.Name, err)
	}
	return store.Open(ctx, url, options...)
}

// Storage is a worker's use of its topology's store, until the process exits. The keeper saves everything
// there. Any other worker opens it only for a dead letter, so with SQLite each machine may have some.
type Storage struct {
	stop context.Context
	spec Spec
	log  *slog.Logger
	// started is closed once the generation has run.
	started chan struct{}

	mu sync.Mutex // guards db
	db *store.DB
}

// Attach gives a worker's options their store.
func (s *Storage) Attach(options *worker.Options) error {
	keeper, version := s.spec.Assignment.Keeper, s.spec.Assignment.Version
	options.Keeper, options.DeadLetters = keeper.Task, s
	if !slices.Contains(s.spec.Worker.Tasks, keeper.Task) {
		return nil
	}
	db, err := s.open()
	if err != nil {
		return err
	}
	options.Store = db.TopologyAfter(version.Topology.Name, keeper.Rank,
		store.History{Exists: keeper.Exists, Purged: keeper.Purged, Dropped: version.Dropped, Started: s.started})
	return nil
}

func (s *Storage) open() (_ *store.DB, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.db == nil {
		s.db, err = OpenStore(s.stop, config.StoreURL.Get(s.spec.Assignment.Version.Topology.Config), s.spec.DataDir)
	}
	return s.db, err
}

// Add is [worker.DeadLetters.Add].
func (s *Storage) Add(letters []deadletter.Letter) error {
	return s.persist(func(db *store.DB, name string) error { return db.AddLetters(s.stop, name, letters) })
}

// persist keeps trying, so that a store that is down or full holds the topology up and loses nothing.
func (s *Storage) persist(call func(db *store.DB, topology string) error) error {
	for told := false; ; told = true {
		db, err := s.open()
		if err == nil {
			err = call(db, s.spec.Assignment.Version.Topology.Name)
		}
		if _, fatal := errors.AsType[component.FatalError](err); err == nil || fatal || s.stop.Err() != nil {
			return err
		}
		if !told {
			s.log.Error("a task is paused until its dead letters can be kept", "error", err)
		}
		select {
		case <-time.After(letterRetryPause):
		case <-s.stop.Done():
		}
	}
}

// Keys is [worker.DeadLetters.Keys].
func (s *Storage) Keys() (keys map[string]bool, err error) {
	err = s.persist(func(db *store.DB, name string) (err error) {
		keys, err = db.LetterKeys(s.stop, name)
		return err
	})
	return keys, err
}

// Inject takes a JSON array of dead letters, and answers as a [store.Sender] does.
func (p *Process) Inject(ctx context.Context, letters io.Reader) (io.ReadCloser, error) {
	body, err := io.ReadAll(letters)
	if err != nil {
		return nil, err
	}
	return p.call(ctx, http.MethodPost, injectPath, body)
}

func (a *api) inject(response http.ResponseWriter, request *http.Request) {
	var letters []deadletter.Letter
	if err := gate.DecodeJSON(request, MaxRequestBytes, &letters); err != nil {
		http.Error(response, err.Error(), http.StatusBadRequest)
		return
	}
	if status := a.status(Worker.Status); status == nil || !status.Ready {
		http.Error(response, "the worker is still starting", http.StatusServiceUnavailable)
		return
	}
	_ = json.NewEncoder(response).Encode(store.SendEach(a.worker.Inject)(request.Context(), letters)) // It fails only if the supervisor has left.
}
