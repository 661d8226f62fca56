package supervisor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/gate"
	"rainband/daemon/internal/store"
	"rainband/daemon/internal/supervisor/workerproc"
)

// This file serves the saved data of topologies, whether or not they run. A store is open only during a call.

func (s *supervisor) routeStore(routes *http.ServeMux) {
	route := func(path string, ask func(context.Context, cluster.StoreCall) (any, error)) {
		routes.HandleFunc("POST "+path, func(response http.ResponseWriter, request *http.Request) {
			var call cluster.StoreCall
			if err := gate.DecodeJSON(request, cluster.MaxRequestBytes, &call); err != nil {
				http.Error(response, err.Error(), http.StatusBadRequest)
				return
			} else if !isName(call.Topology) {
				http.Error(response, "the call names no topology", http.StatusBadRequest)
				return
			}
			answer, err := ask(request.Context(), call)
			if err != nil {
				http.Error(response, err.Error(), http.StatusInternalServerError)
			} else if file, isFile := answer.(*os.File); isFile {
				defer file.Close()
				http.ServeContent(response, request, "", time.Time{}, file)
			} else {
				_ = cluster.EncodeJSON(response, answer) // It fails only if the client has left.
			}
		})
	}
	route(cluster.StatePath, func(ctx context.Context, call cluster.StoreCall) (any, error) {
		return withStore(ctx, s, call, func(db *store.DB) (*os.File, error) { return db.State(ctx, call.Topology, call.State) })
	})
	route(cluster.LettersPath, func(ctx context.Context, call cluster.StoreCall) (any, error) {
		return orNone(withStore(ctx, s, call, func(db *store.DB) (store.LetterPage, error) { return db.Letters(ctx, call.Topology, call.Letters) }))
	})
	route(cluster.RemoveLettersPath, func(ctx context.Context, call cluster.StoreCall) (any, error) {
		return orNone(withStore(ctx, s, call, func(db *store.DB) (int, error) { return db.RemoveLetters(ctx, call.Topology, call.Letters) }))
	})
	route(cluster.PurgePath, s.purge)
	routes.HandleFunc("POST "+cluster.InjectPath, s.serveInject)
}

func withStore[T any](ctx context.Context, s *supervisor, call cluster.StoreCall, use func(*store.DB) (T, error)) (answer T, err error) {
	db, err := workerproc.OpenStore(ctx, call.URL, s.folders.data(call.Topology), store.MustExist())
	if err != nil {
		return answer, err
	}
	defer db.Close()
	return use(db)
}

// orNone allows for a machine on which no worker has had a dead letter, and which so has no file.
func orNone[T any](answer T, err error) (any, error) {
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return answer, err
}

// purge leaves what sinks and children wrote in the data folder.
func (s *supervisor) purge(ctx context.Context, call cluster.StoreCall) (any, error) {
	if call.URL != "" {
		return withStore(ctx, s, call, func(db *store.DB) (struct{}, error) {
			err := db.Purge(ctx, call.Topology, call.Rank)
			if err == nil && call.Unopposed {
				err = db.Forget(ctx, call.Topology, call.Rank)
			}
			return struct{}{}, err
		})
	}
	dir := s.folders.data(call.Topology)
	done := make(chan error, 1)
	if !s.post(func() { done <- s.removeUnused(call.Topology, append(store.Files(dir), filepath.Join(dir, "tasks"))) }) {
		return nil, errors.New("the supervisor is stopping")
	}
	return struct{}{}, <-done
}

// removeUnused runs in the loop, so that no worker starts meanwhile.
func (s *supervisor) removeUnused(name string, paths []string) (err error) {
	for _, t := range s.tenants {
		if t.assignment.Version.Topology.Name == name && (t.process != nil || t.assigned && t.assignment.Phase != cluster.Stopping) {
			return fmt.Errorf("supervisor %s still runs a worker of %s", s.id, name)
		}
	}
	for _, path := range paths {
		err = errors.Join(err, os.RemoveAll(path))
	}
	_ = os.Remove(s.folders.data(name)) // only if it is empty
	return err
}

func (s *supervisor) serveInject(response http.ResponseWriter, request *http.Request) {
	process, err := s.processOf(request.URL.Query().Get("worker"))
	if err != nil {
		http.Error(response, err.Error(), http.StatusServiceUnavailable)
		return
	}
	answer, err := process.Inject(request.Context(), gate.Body(request, workerproc.MaxRequestBytes))
	if err != nil {
		http.Error(response, err.Error(), http.StatusBadGateway)
		return
	}
	defer answer.Close()
	_, _ = io.Copy(response, answer) // Half an answer does not parse.
}
