package endpoints

import (
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"rainband/daemon/internal/nimbus/api"
	"rainband/daemon/internal/observe"
)

func (s storm) overview(describe func(observe.Overview) object) func(*http.Request) (any, error) {
	return func(r *http.Request) (any, error) {
		overview, err := s.Overview(r.Context())
		return describe(overview), err
	}
}

// everything returns the overview, and the figures of each topology that is still there.
func (s storm) everything(r *http.Request) (overview observe.Overview, all []*observe.Topology, err error) {
	overview, err = s.Overview(r.Context())
	for _, summary := range overview.Topologies {
		if top, err := s.Topology(r.Context(), summary.Name); err == nil {
			all = append(all, top)
		} else if StatusFor(err) != http.StatusNotFound {
			return overview, nil, err
		}
	}
	return overview, all, err
}

// pretty spells a time as Storm does, as in 1h 2m 3s.
func pretty(seconds int64) string {
	const day = 24 * 60 * 60
	text := fmt.Sprintf("%dd %dh %dm %ds", seconds/day, seconds%day/3600, seconds%3600/60, seconds%60)
	for _, zero := range []string{"0d ", "0h ", "0m "} {
		text = strings.TrimPrefix(text, zero)
		if !strings.HasPrefix(text, "0") {
			break
		}
	}
	return text
}

func secondsSince(start time.Time) int64 {
	if start.IsZero() {
		return 0
	}
	return int64(time.Since(start).Seconds())
}

func (o object) with(more object) object {
	maps.Copy(o, more)
	return o
}

func uptime(seconds int64) object { return object{"uptime": pretty(seconds), "uptimeSeconds": seconds} }

func slotFields(total, used int) object {
	return object{"slotsTotal": total, "slotsUsed": used, "slotsFree": total - used}
}

func countSlots(supervisors []api.Supervisor) (total, used int) {
	for i := range supervisors {
		total, used = total+len(supervisors[i].Slots), used+supervisors[i].UsedSlots
	}
	return total, used
}

func executorsOf(top *observe.Topology) (count int) {
	for i := range top.Components {
		count += top.Components[i].Executors
	}
	return count
}

func (s storm) clusterSummary(r *http.Request) (any, error) {
	overview, all, err := s.everything(r)
	tasks, executors := 0, 0
	for _, top := range all {
		tasks, executors = tasks+top.NumTasks, executors+executorsOf(top)
	}
	// Nothing is scheduled by memory or CPU, so none is on offer.
	return slotFields(countSlots(overview.Supervisors)).with(object{
		"stormVersion": overview.Version, "supervisors": len(overview.Supervisors), "topologies": len(all),
		"tasksTotal": tasks, "executorsTotal": executors, "totalMem": 0, "totalCpu": 0, "availMem": 0, "availCpu": 0,
	}), err
}

func nimbusSummary(overview observe.Overview) object {
	nimbuses := []object{}
	for _, n := range overview.Nimbuses {
		host, portText, _ := net.SplitHostPort(n.Address)
		port, _ := strconv.Atoi(portText)
		up, status := secondsSince(n.Started), "Not a Leader"
		if n.Leader {
			status = "Leader"
		}
		nimbuses = append(nimbuses, object{
			"host": host, "port": port, "status": status, "version": overview.Version, "nimbusUpTime": pretty(up), "nimbusUpTimeSeconds": up,
		})
	}
	return object{"nimbuses": nimbuses}
}

func supervisorSummary(overview observe.Overview) object {
	supervisors := []object{}
	for _, s := range overview.Supervisors {
		described := object{"id": s.ID, "host": s.Host, "version": overview.Version}
		supervisors = append(supervisors, described.with(uptime(secondsSince(s.Started))).with(slotFields(len(s.Slots), s.UsedSlots)))
	}
	return object{"supervisors": supervisors}
}

func (s storm) supervisor(r *http.Request) (any, error) {
	overview, all, err := s.everything(r)
	if err != nil {
		return nil, err
	}
	query, workers := r.URL.Query(), []object{}
	overview.Supervisors = slices.DeleteFunc(overview.Supervisors, func(s api.Supervisor) bool {
		return s.ID != query.Get("id") && s.Host != query.Get("host")
	})
	if len(overview.Supervisors) == 0 {
		return nil, observe.Refusal(observe.ErrNotFound, "no supervisor has that `id` or `host`")
	}
	for _, top := range all {
		workers = append(workers, slices.DeleteFunc(describeWorkers(top), func(w object) bool {
			return !slices.ContainsFunc(overview.Supervisors, func(s api.Supervisor) bool { return s.ID == w["supervisorId"] })
		})...)
	}
	return supervisorSummary(overview).with(object{"workers": workers}), nil
}

func describeWorkers(top *observe.Topology) []object {
	workers := []object{}
	for _, w := range top.Workers {
		tasks, executors := map[string]int{}, 0
		var started time.Time
		for i := range top.Components {
			c := &top.Components[i]
			for j := range c.Tasks {
				if slices.Contains(w.Tasks, c.Tasks[j].ID) {
					tasks[c.ID]++
					started = c.Tasks[j].Started
				}
			}
			executors += (tasks[c.ID]*c.Executors + len(c.Tasks)/2) / len(c.Tasks)
		}
		workers = append(workers, uptime(secondsSince(started)).with(object{
			"supervisorId": w.Supervisor, "host": w.Host, "port": w.Port, "topologyId": top.ID, "topologyName": top.Name,
			"executorsTotal": executors, "componentNumTasks": tasks, "workerLogLink": "",
		}))
	}
	return workers
}

func summarise(top *observe.Topology) object {
	return uptime(top.UptimeSecs).with(object{
		"id": top.ID, "encodedId": url.QueryEscape(top.ID), "name": top.Name, "owner": "", "status": top.Status,
		"tasksTotal": top.NumTasks, "workersTotal": top.NumWorkers, "executorsTotal": executorsOf(top),
	})
}

func (s storm) topologySummary(r *http.Request) (any, error) {
	_, all, err := s.everything(r)
	topologies := []object{}
	for _, top := range all {
		topologies = append(topologies, summarise(top))
	}
	return object{"topologies": topologies}, err
}

func topologyIDs(overview observe.Overview) object {
	ids := []string{}
	for _, summary := range overview.Topologies {
		ids = append(ids, summary.ID)
	}
	return object{"topo-history": ids}
}

// ownerResources has one nameless owner, since a cluster has one credential.
func (s storm) ownerResources(r *http.Request) (any, error) {
	_, all, err := s.everything(r)
	tasks, executors, workers := 0, 0, 0
	for _, top := range all {
		tasks, executors, workers = tasks+top.NumTasks, executors+executorsOf(top), workers+top.NumWorkers
	}
	return object{"schedulerDisplayResource": false, "owners": []object{{
		"owner": "", "totalTopologies": len(all), "totalTasks": tasks, "totalExecutors": executors, "totalWorkers": workers,
	}}}, err
}

func workerPorts(_ *http.Request, top *observe.Topology) (any, error) {
	ports := []object{}
	for _, w := range top.Workers {
		ports = append(ports, object{"host": w.Host, "port": w.Port})
	}
	return object{"hostPortList": ports}, nil
}
