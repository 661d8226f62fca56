package workerproc

import (
	"context"
	"errors"
	"net/http"

	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/worker/meter"
)

// tapPath GETs one meter.Tapped after another.
const tapPath = "/tap"

func (a *api) tap(response http.ResponseWriter, request *http.Request) {
	cluster.Stream(response, func(send func(meter.Tapped) error) error {
		select {
		case <-a.opened:
			return a.worker.Tap(request.Context(), meter.ParseTapQuery(request.URL.Query()), send)
		case <-request.Context().Done():
			return errors.New("the worker is still starting")
		}
	})
}

// Tap shows a sample of the worker's tuples until ctx or the worker ends.
func (p *Process) Tap(ctx context.Context, query meter.TapQuery, show func(meter.Tapped) error) error {
	body, err := p.call(ctx, http.MethodGet, tapPath+"?"+query.Values().Encode(), nil)
	if err != nil {
		return err
	}
	return cluster.Each(body, show)
}
