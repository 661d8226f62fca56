package scheduler

import (
	"cmp"
	"slices"
)

// site is the machines, and which of their slots are taken.
type site struct {
	// open is the machines that can take new workers, by id.
	open []*machine
	byID map[string]*machine
}

type machine struct {
	Machine
	taken map[int]bool
	// mine counts the workers that the job being laid out has here.
	mine int
}

func newSite(machines []Machine) *site {
	s := &site{byID: make(map[string]*machine, len(machines))}
	for _, given := range machines {
		m := &machine{Machine: given, taken: map[int]bool{}}
		m.Slots = slices.Compact(slices.Sorted(slices.Values(given.Slots)))
		s.byID[m.ID] = m
		if !m.Away {
			s.open = append(s.open, m)
		}
	}
	slices.SortFunc(s.open, func(a, b *machine) int { return cmp.Compare(a.ID, b.ID) })
	return s
}

// claim takes the workers' slots, and returns the workers whose slots exist.
func (s *site) claim(workers []Worker) (survivors []Worker) {
	for _, w := range workers {
		if m := s.byID[w.Machine]; m != nil && (m.Away || slices.Contains(m.Slots, w.Port)) {
			m.taken[w.Port] = true
			survivors = append(survivors, w)
		}
	}
	return survivors
}

func (s *site) release(workers []Worker) {
	for _, w := range workers {
		delete(s.byID[w.Machine].taken, w.Port)
	}
}

func (s *site) anyAway(workers []Worker) bool {
	return slices.ContainsFunc(workers, func(w Worker) bool { return s.byID[w.Machine].Away })
}

func (m *machine) isFull() bool { return len(m.taken) >= len(m.Slots) }

// freePort returns the first free one of preferred, or else the lowest free port. m must not be full.
func (m *machine) freePort(preferred []int) int {
	ports := slices.Concat(preferred, m.Slots)
	return ports[slices.IndexFunc(ports, func(port int) bool { return !m.taken[port] })]
}

func (m *machine) hasLabels(labels map[string]string) bool {
	for name, want := range labels {
		if got, has := m.Labels[name]; !has || got != want {
			return false
		}
	}
	return true
}
