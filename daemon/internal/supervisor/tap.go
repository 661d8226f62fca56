package supervisor

import (
	"errors"
	"net/http"

	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/supervisor/workerproc"
	"rainband/daemon/internal/worker/meter"
)

func (s *supervisor) serveTap(response http.ResponseWriter, request *http.Request) {
	values := request.URL.Query()
	cluster.Stream(response, func(send func(meter.Tapped) error) error {
		found := make(chan *workerproc.Process, 1)
		posted := s.post(func() {
			if t := s.tenants[values.Get("worker")]; t != nil {
				found <- t.process
			}
			close(found)
		})
		if !posted {
			return errors.New("the supervisor is stopping")
		}
		if process := <-found; process != nil {
			return process.Tap(request.Context(), meter.ParseTapQuery(values), send)
		}
		return errors.New("the worker is not running")
	})
}
