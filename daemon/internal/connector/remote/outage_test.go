package remote

import (
	"errors"
	"io"
	"testing"

	"rainband/multilang/component"
)

type outageRecorder struct {
	component.Reporter
	outages []component.OutageError
}

func (r *outageRecorder) Error(err error) {
	outage, _ := errors.AsType[component.OutageError](err)
	r.outages = append(r.outages, outage)
}

func TestEveryFailedAttemptIsReportedAsTheSameOutage(t *testing.T) {
	r := &outageRecorder{}
	err := Retry(t.Context(), r, func() error {
		if len(r.outages) < 2 {
			return io.EOF
		}
		return nil
	})
	if err != nil || len(r.outages) != 2 || !errors.Is(r.outages[1], io.EOF) || r.outages[0].Since.IsZero() || !r.outages[0].Since.Equal(r.outages[1].Since) {
		t.Errorf("got %v after %+v", err, r.outages)
	}
}
