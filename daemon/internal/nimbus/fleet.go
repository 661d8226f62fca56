package nimbus

import (
	"maps"
	"time"

	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/nimbus/lifecycle"
	"rainband/daemon/internal/nimbus/scheduler"
)

// fleet is the supervisors that are live, and those that are absent but may yet come back to their workers.
type fleet struct {
	timeout time.Duration
	live    map[string]*cluster.Supervisor
	// away gives the time at which each absent supervisor counts as gone.
	away map[string]time.Time
	// machines is both kinds, for the scheduler.
	machines []scheduler.Machine
}

// newFleet gives every supervisor that has a worker the whole timeout to appear.
func newFleet(timeout time.Duration, states map[string]lifecycle.State, now time.Time) *fleet {
	f := &fleet{timeout: timeout, away: map[string]time.Time{}}
	for _, state := range states {
		for _, w := range state.Assignment.Workers {
			f.away[w.Supervisor] = now.Add(timeout)
		}
	}
	return f
}

func (f *fleet) see(live map[string]*cluster.Supervisor, now time.Time) {
	for id := range f.live {
		f.away[id] = now.Add(f.timeout)
	}
	maps.DeleteFunc(f.away, func(id string, _ time.Time) bool { return live[id] != nil })
	f.live = live
	f.listMachines()
}

// expire returns the supervisors that have now been away too long, and when the next will have been.
func (f *fleet) expire(now time.Time) (gone []string, due time.Time) {
	for id, deadline := range f.away {
		if now.Before(deadline) {
			due = earliest(due, deadline)
		} else {
			gone = append(gone, id)
			delete(f.away, id)
		}
	}
	if len(gone) > 0 {
		f.listMachines()
	}
	return gone, due
}

func (f *fleet) isGone(id string) bool {
	_, away := f.away[id]
	return f.live[id] == nil && !away
}

func (f *fleet) listMachines() {
	f.machines = make([]scheduler.Machine, 0, len(f.live)+len(f.away))
	for id, supervisor := range f.live {
		f.machines = append(f.machines, scheduler.Machine{ID: id, Slots: supervisor.Slots, Labels: labelsOf(supervisor)})
	}
	for id := range f.away {
		f.machines = append(f.machines, scheduler.Machine{ID: id, Away: true})
	}
}

func labelsOf(supervisor *cluster.Supervisor) map[string]string {
	labels := map[string]string{"host": supervisor.Host, "supervisor": supervisor.ID}
	maps.Copy(labels, supervisor.Labels)
	return labels
}

// earliest treats the zero time as never.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
