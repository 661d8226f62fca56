package supervisor

import (
	"net/http"

	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/worker/meter"
)

func (s *supervisor) serveTap(response http.ResponseWriter, request *http.Request) {
	values := request.URL.Query()
	cluster.Stream(response, func(send func(meter.Tapped) error) error {
		process, err := s.processOf(values.Get("worker"))
		if err != nil {
			return err
		}
		return process.Tap(request.Context(), meter.ParseTapQuery(values), send)
	})
}
