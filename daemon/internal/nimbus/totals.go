package nimbus

import (
	"cmp"
	"context"
	"net/http"

	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/nimbus/api"
	"rainband/daemon/internal/nimbus/lifecycle"
)

// checkTotals refuses to split a topology's input between two generations while a bolt's totals of it are only in
// memory. It asks the workers, since their beats lag, and do not say when a bolt has finished.
func (m *monitor) checkTotals(ctx context.Context, state lifecycle.State, request api.Request) error {
	splits := request.Kind == cluster.Update || request.Kind == cluster.Rebalance
	if !splits || request.SplitTotals || state.Assignment.Phase != cluster.Running || state.Knows(request.ID) {
		return nil
	}
	reports := m.reports(ctx, state)
	for _, w := range state.Assignment.Workers {
		if bolt := boltWithTotals(reports[w.ID], m.view().beats[w.ID]); bolt != "" {
			return refuse(http.StatusConflict, "bolt %s keeps totals for `finish` in memory, so it would give out those of the input so far "+
				"and start again from nothing; to accept that, add --split-totals. `state: true` carries totals over", bolt)
		}
	}
	return nil
}

// boltWithTotals goes by the beat of a worker that does not answer, which may be merely slow.
func boltWithTotals(report cluster.Report, beat *cluster.Beat) string {
	if report.Status == nil {
		return cmp.Or(beat, &cluster.Beat{}).KeepsTotals
	}
	for i := range report.Status.Tasks {
		if task := &report.Status.Tasks[i]; task.KeepsTotals {
			return task.Component
		}
	}
	return ""
}
