package cli

import (
	"context"

	"rainband/daemon/internal/auth"
	"rainband/daemon/internal/hostport"
	"rainband/daemon/internal/nimbus/api"
	"rainband/daemon/internal/observe"
	"rainband/daemon/internal/store"
	"rainband/daemon/internal/worker"
)

// observeCluster watches the cluster through this process's own Nimbus, until ctx ends.
func observeCluster(ctx context.Context, setup daemonSetup, credential *auth.Credential) observe.Source {
	return observe.New(ctx, observe.Nimbus(ownNimbus(setup, credential)))
}

// ownNimbus is a client of this process's Nimbus, whichever cluster the machine's commands go to.
func ownNimbus(setup daemonSetup, credential *auth.Credential) *api.Client {
	host := setup.Listen
	if hostport.IsWildcard(host) {
		host = "127.0.0.1"
	}
	return api.NewClient(credential, []string{hostport.Join(host, nimbusPort(setup.Conf))})
}

// observeRun watches a run until ctx ends. Its storage must be browsable. run needs no Saved.
func observeRun(ctx context.Context, run observe.Run, storage *runStorage) observe.Source {
	run.Saved = liveRunData{runData{storage.db}, run.Worker}
	return observe.New(ctx, observe.Local(run))
}

// liveRunData is the store of this process's run, which can replay at once.
type liveRunData struct {
	runData
	worker *worker.Worker
}

func (d liveRunData) ReplayLetters(ctx context.Context, name string, choice api.LetterChoice) (done api.LettersDone, err error) {
	if query := choice.On(""); choice.All || len(query.Numbers) > 0 {
		var replayed store.Replayed
		replayed, err = store.Replay(ctx, d.db, name, query, store.SendEach(d.worker.Inject))
		done.Add("", replayed)
	}
	return done, err
}
