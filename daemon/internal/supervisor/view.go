package supervisor

import (
	"encoding/json"
	"maps"
	"os"
	"slices"

	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/durable"
	"rainband/daemon/internal/supervisor/slot"
	"rainband/daemon/internal/supervisor/workerproc"
)

// HasWork says whether the supervisor of a folder had workers when it last ran. If so, it is of use
// even while the cluster's store is away.
func HasWork(dir string) bool {
	saved, _ := readSavedView(layout(dir))
	return len(saved) > 0
}

func readSavedView(folders layout) (saved map[string]*cluster.Assignment, err error) {
	text, err := os.ReadFile(folders.savedView())
	if err == nil {
		err = json.Unmarshal(text, &saved)
	}
	return saved, err
}

// adoptWorkers takes over what an earlier supervisor left. The first view then stops what is not wanted.
func (s *supervisor) adoptWorkers() {
	for _, dir := range subfolders(s.folders.workers()) {
		folder := workerproc.Folder(dir)
		spec, err := folder.Spec()
		if err != nil {
			s.Log.Warn("cannot tell which worker a folder belongs to", "error", err)
			continue
		}
		s.admit(spec.Worker, spec.Assignment)
		if folder.Alive() {
			s.step(spec.Worker.Port, slot.Found{Worker: spec.Worker.ID})
		}
	}
}

func (s *supervisor) takeView(view map[string]*cluster.Assignment) {
	mine := map[string]*cluster.Assignment{}
	for id, assignment := range view {
		if slices.ContainsFunc(assignment.Workers, func(w cluster.Worker) bool { return w.Supervisor == s.id }) {
			mine[id] = assignment
		}
	}
	if s.assignments != nil && maps.Equal(mine, s.assignments) {
		return
	}
	text, err := json.Marshal(mine)
	if err == nil {
		err = durable.WriteFile(s.folders.savedView(), text)
	}
	if err != nil {
		// An older view must not be followed after a restart.
		_ = os.Remove(s.folders.savedView())
		s.Log.Error("cannot save the assignments", "error", err)
	}
	s.follow(mine)
}

func (s *supervisor) takeSavedView() {
	if saved, err := readSavedView(s.folders); err == nil && len(saved) > 0 {
		s.Log.Warn("the cluster's store is away; keeping to the saved assignments")
		s.follow(saved)
	}
}

// follow tells each worker its assignment, and each slot which worker it should have.
func (s *supervisor) follow(assignments map[string]*cluster.Assignment) {
	s.assignments = assignments
	for _, t := range s.tenants {
		t.assigned = false
	}
	wanted := map[int]string{}
	for port := range s.slots {
		wanted[port] = ""
	}
	for _, id := range slices.Sorted(maps.Keys(assignments)) {
		assignment := assignments[id]
		for _, w := range assignment.Workers {
			if w.Supervisor != s.id {
				continue
			}
			s.admit(w, assignment).assign(assignment)
			if assignment.Phase != cluster.Stopping {
				wanted[w.Port] = w.ID
			}
		}
	}
	for port, id := range wanted {
		s.step(port, slot.Want{Worker: id})
	}
}

// settle publishes what has changed about each worker, and forgets those that are no longer here.
func (s *supervisor) settle() {
	if s.assignments == nil {
		return
	}
	for id, t := range s.tenants {
		held := s.slots[t.worker.Port]
		if t.assigned {
			s.publish(t, held)
			continue
		}
		t.stopPublishing()
		if held.Worker != id {
			delete(s.tenants, id)
			if err := os.RemoveAll(string(s.folders.worker(id))); err != nil {
				s.Log.Warn("cannot remove a worker's folder", "error", err)
			}
		}
	}
}
