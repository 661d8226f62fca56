package scheduler

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// class is the executors of a job that may run on the same machines.
type class struct {
	labels map[string]string
	pin    string
	// machines is the open ones that suit it.
	machines []*machine
	groups   []*group
	// homeless is the executors that no worker has, with each group's together.
	homeless []executor
	// seeded counts the workers that were opened on the strength of one of those.
	seeded int
}

// group is the executors of one component within a class.
type group struct {
	component string
	class     *class
}

type executor struct {
	group *group
	tasks []int
}

// classify divides a job into executors, and returns their classes, the choosiest first.
func (s *site) classify(job Job) (classes []*class) {
	type needs struct{ labels, pin string }
	known := map[needs]*class{}
	for _, c := range job.Components {
		labels := describe(c.Placement)
		for _, tasks := range c.split() {
			key := needs{labels, c.Pins[tasks[0]-c.FirstTask]}
			if known[key] == nil {
				known[key] = s.newClass(c.Placement, key.pin)
				classes = append(classes, known[key])
			}
			known[key].add(c.ID, tasks)
		}
	}
	slices.SortStableFunc(classes, func(a, b *class) int { return cmp.Compare(len(a.machines), len(b.machines)) })
	return classes
}

// split gives each executor's tasks: even ranges with the larger first, cut again where the pin changes.
func (c Component) split() (executors [][]int) {
	index := 0
	for e := range c.Executors {
		start, end := index, index+(c.Tasks+c.Executors-1-e)/c.Executors
		for ; index < end; index++ {
			if index == start || c.Pins[index] != c.Pins[index-1] {
				executors = append(executors, nil)
			}
			executors[len(executors)-1] = append(executors[len(executors)-1], c.FirstTask+index)
		}
	}
	return executors
}

func (s *site) newClass(labels map[string]string, pin string) *class {
	k := &class{labels: labels, pin: pin, machines: s.open}
	if pin != "" {
		k.machines = nil
		if m := s.byID[pin]; m != nil && k.suits(m) {
			k.machines = []*machine{m}
		}
	} else if len(labels) > 0 {
		k.machines = slices.DeleteFunc(slices.Clone(s.open), func(m *machine) bool { return !k.suits(m) })
	}
	return k
}

func (k *class) add(component string, tasks []int) {
	if len(k.groups) == 0 || k.groups[len(k.groups)-1].component != component {
		k.groups = append(k.groups, &group{component: component, class: k})
	}
	k.homeless = append(k.homeless, executor{group: k.groups[len(k.groups)-1], tasks: tasks})
}

func (k *class) suits(m *machine) bool {
	return !m.Away && (k.pin == "" || k.pin == m.ID) && m.hasLabels(k.labels)
}

// obstacle says why the class has no worker.
func (k *class) obstacle(s *site) string {
	pinned := s.byID[k.pin]
	switch {
	case k.pin != "" && (pinned == nil || pinned.Away):
		return fmt.Sprintf("its files are on supervisor %s, which is not running", k.pin)
	case k.pin != "" && len(k.machines) == 0:
		return fmt.Sprintf("its files are on supervisor %s, which lacks the labels %s", k.pin, describe(k.labels))
	case k.pin != "":
		return fmt.Sprintf("its files are on supervisor %s, which has no free slot", k.pin)
	case len(s.open) == 0:
		return "no supervisor is running"
	case len(k.labels) == 0:
		return "no supervisor has a free slot"
	case len(k.machines) == 0:
		return "no supervisor has the labels " + describe(k.labels)
	}
	return "no supervisor with the labels " + describe(k.labels) + " has a free slot"
}

func describe(labels map[string]string) string {
	pairs := make([]string, 0, len(labels))
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		pairs = append(pairs, fmt.Sprintf("%s=%q", name, labels[name]))
	}
	return strings.Join(pairs, ", ")
}
