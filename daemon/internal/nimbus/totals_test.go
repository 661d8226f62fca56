package nimbus

import (
	"testing"

	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/worker"
)

func TestABeatSpeaksForASilentWorkersTotals(t *testing.T) {
	beat := &cluster.Beat{KeepsTotals: "count"}
	for name, c := range map[string]struct {
		status *worker.Status
		beat   *cluster.Beat
		want   string
	}{
		"a silent worker":              {nil, beat, "count"},
		"a silent worker with no beat": {nil, nil, ""},
		"a bolt that has finished":     {&worker.Status{Tasks: []worker.TaskStatus{{Component: "count"}}}, beat, ""},
		"a beat that lags":             {&worker.Status{Tasks: []worker.TaskStatus{{Component: "count", KeepsTotals: true}}}, nil, "count"},
	} {
		if got := boltWithTotals(cluster.Report{Status: c.status}, c.beat); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
