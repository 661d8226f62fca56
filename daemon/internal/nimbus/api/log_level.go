package api

import (
	"context"
	"net/http"

	"rainband/daemon/internal/worker/meter"
)

// DaemonLevelsPath is posted a [DaemonLevelQuery], and answers with a [DaemonLevel] for each daemon that it names.
const DaemonLevelsPath = ClusterPath + "/log-levels"

// DaemonLevelQuery reads or changes what daemons themselves log.
type DaemonLevelQuery struct {
	// Daemon is a role, an id or a host. Empty means all.
	Daemon string `json:"daemon,omitempty"`
	// Set is nil to change nothing.
	Set *meter.LogLevel `json:"set,omitempty"`
}

// DaemonLevel is one daemon's level, or the problem that kept it from telling.
type DaemonLevel struct {
	Role    string          `json:"role"`
	ID      string          `json:"id"`
	Address string          `json:"address"`
	Level   *meter.LogLevel `json:"log,omitempty"`
	Problem string          `json:"problem,omitempty"`
}

// DaemonLevels has the leader pass a query on to the daemons.
func (c *Client) DaemonLevels(ctx context.Context, query DaemonLevelQuery) ([]DaemonLevel, error) {
	return fetch[[]DaemonLevel](ctx, c, call{method: http.MethodPost, target: DaemonLevelsPath, value: query})
}
