package nimbus

import (
	"context"
	"encoding/json"
	"net/url"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/nimbus/lifecycle"
)

const (
	reportTimeout   = 5 * time.Second
	reportsInFlight = 128
)

// reports asks a topology's supervisors about its workers. Those of a supervisor that does not answer are absent.
func (m *monitor) reports(ctx context.Context, state lifecycle.State) map[string]cluster.Report {
	ctx, cancel := context.WithTimeout(ctx, reportTimeout)
	defer cancel()
	var mu sync.Mutex
	var calls errgroup.Group
	calls.SetLimit(reportsInFlight)
	live, asked, reports := m.view().supervisors, map[string]bool{}, map[string]cluster.Report{}
	for _, w := range state.Assignment.Workers {
		if asked[w.Supervisor] || live[w.Supervisor] == nil {
			continue
		}
		asked[w.Supervisor] = true
		calls.Go(func() error {
			answer, err := m.askForReports(ctx, live[w.Supervisor].Address, state.Topology.ID)
			mu.Lock()
			defer mu.Unlock()
			for _, report := range answer {
				reports[report.Worker] = report
			}
			return err
		})
	}
	if err := calls.Wait(); err != nil {
		m.log.Debug("a supervisor gave no reports", "error", err)
	}
	return reports
}

func (m *monitor) askForReports(ctx context.Context, address, topologyID string) (reports []cluster.Report, err error) {
	body, err := cluster.Fetch(ctx, m.client, address, cluster.ReportsPath+"?topology="+url.QueryEscape(topologyID))
	if err != nil {
		return nil, err
	}
	defer body.Close()
	err = json.NewDecoder(body).Decode(&reports)
	return reports, err
}

// activity sums up one round of reports. A topology has drained when two rounds in a row are quiet and equal.
type activity struct {
	// quiet says that every worker answered, and has ended with nothing in hand.
	quiet bool
	total uint64
	// lives differs if a worker was restarted, which sets its count back.
	lives int
}

func (m *monitor) probe(ctx context.Context, state lifecycle.State) activity {
	return activityOf(state, m.reports(ctx, state))
}

func activityOf(state lifecycle.State, reports map[string]cluster.Report) activity {
	sum := activity{quiet: true}
	for _, w := range state.Assignment.Workers {
		report := reports[w.ID]
		sum.quiet = sum.quiet && report.Status != nil && report.Status.Ended && report.Status.Idle
		if report.Status != nil {
			sum.total += report.Status.Activity
			sum.lives += report.PID
		}
	}
	return sum
}
