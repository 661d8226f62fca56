package nimbus

import (
	"cmp"
	"context"
	"encoding/json"
	"net"
	"net/http"
	"slices"

	"golang.org/x/sync/errgroup"

	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/nimbus/api"
	"rainband/daemon/internal/worker/meter"
)

// daemonLevels reads or changes the log levels of live daemons. Nothing is stored, so a restart puts a level back.
func (n *Nimbus) daemonLevels(m *monitor, r *http.Request) (any, error) {
	const maxBytes = 4 << 10
	var query api.DaemonLevelQuery
	if err := decode(r, maxBytes, &query); err != nil {
		return nil, err
	}
	daemons, err := n.findDaemons(r.Context(), m, query.Daemon)
	if err != nil {
		return nil, err
	}
	var calls errgroup.Group
	calls.SetLimit(reportsInFlight)
	for i := range daemons {
		calls.Go(func() (err error) {
			if daemons[i].Level, err = n.askLevel(r.Context(), daemons[i].Address, query.Set); err != nil {
				daemons[i].Problem = err.Error()
			}
			return nil
		})
	}
	return daemons, calls.Wait()
}

// findDaemons lists those with a role, an id or a host, or with no name all.
func (n *Nimbus) findDaemons(ctx context.Context, m *monitor, name string) (found []api.DaemonLevel, err error) {
	nimbuses, err := cluster.Nimbuses.All(ctx, n.store)
	if err != nil {
		return nil, err
	}
	add := func(role, id, address string) {
		if host, _, _ := net.SplitHostPort(address); slices.Contains([]string{"", role, id, host}, name) {
			found = append(found, api.DaemonLevel{Role: role, ID: id, Address: address})
		}
	}
	nimbuses[n.self.ID] = &n.self
	for id, nimbus := range nimbuses {
		add("nimbus", id, nimbus.Address)
	}
	for id, supervisor := range m.view().supervisors {
		add("supervisor", id, supervisor.Address)
	}
	if len(found) == 0 {
		return nil, refuse(http.StatusNotFound, "no daemon has the role, id or host %.80q; `rainband status` lists them", name)
	}
	slices.SortFunc(found, func(a, b api.DaemonLevel) int {
		return cmp.Or(cmp.Compare(a.Role, b.Role), cmp.Compare(a.Address, b.Address))
	})
	return found, nil
}

func (n *Nimbus) askLevel(ctx context.Context, address string, set *meter.LogLevel) (level *meter.LogLevel, err error) {
	response, err := cluster.Post(ctx, n.client, address, cluster.LogLevelPath, set)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	err = json.NewDecoder(response.Body).Decode(&level)
	return level, err
}
