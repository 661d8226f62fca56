package observe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"rainband/daemon/internal/config"
	"rainband/multilang/component"
)

const (
	// saturated is the share of its time that a task must be busy for to count as a bottleneck.
	saturated     = 0.7
	mostOfTheTime = 0.5
	// A child that uses less than mostlyWaiting cores for each second in its code is waiting for something.
	mostlyWaiting = 0.2
)

// checkPace adds what sets the pace. With it there is always a finding.
func (e *examination) checkPace() {
	spout, bolt := e.busiest(true), e.busiest(false)
	switch {
	case e.Ended:
		e.find(Healthy, "", "All its input has been read and processed.", "")
	case bolt != nil && hottest(bolt).Busy >= saturated && bolt.recent.Execute.Count() > 0:
		e.Bottleneck = bolt.ID
		e.blameBolt(bolt)
	case e.troubled():
	case e.Status == "INACTIVE":
		e.find(Healthy, "", "Its spouts are paused.", fmt.Sprintf("`rainband activate %s` starts them.", e.Name))
	case e.Status != "ACTIVE":
		e.find(Warning, "", fmt.Sprintf("It is %s, so its spouts are not emitting.", strings.ToLower(e.Status)), "")
	case !e.blameLimits():
		e.blameInput(spout, bolt)
	}
}

// hottest returns the busiest task, since one that is full holds back the senders of all.
func hottest(c *Component) *Task {
	hot := &c.Tasks[0]
	for i := range c.Tasks {
		if c.Tasks[i].Busy > hot.Busy {
			hot = &c.Tasks[i]
		}
	}
	return hot
}

func (e *examination) busiest(spout bool) (found *Component) {
	for i := range e.Components {
		if c := &e.Components[i]; c.IsSpout() == spout && (found == nil || hottest(c).Busy > hottest(found).Busy) {
			found = c
		}
	}
	return found
}

func (e *examination) blameBolt(c *Component) {
	hot, spec := hottest(c), e.status.Definition.Component(c.ID)
	text := fmt.Sprintf("%s is the bottleneck: it takes %s a tuple, is busy %s of the time, and has %s queued.",
		c.ID, Seconds(c.Execute.Mean), Percent(hot.Busy), counted(c.Queued, "tuple"))
	grouped := func(grouping component.Grouping) bool {
		return slices.ContainsFunc(spec.Inputs, func(edge component.Edge) bool { return edge.Grouping == grouping })
	}
	more := fmt.Sprintf("its `parallelism` from %d", spec.Parallelism)
	if spec.Tasks > spec.Parallelism {
		more = fmt.Sprintf("its `tasks` from %d", spec.Tasks)
	}
	var advice string
	switch {
	case grouped(component.Global) || grouped(component.All):
		advice = "Its grouping sends every tuple to the same task, so more tasks will not help. Group by fields, or send it less."
	case c.Busy < hot.Busy*0.6 && grouped(component.Fields):
		text += fmt.Sprintf(" Task %d gets %s of its tuples.", hot.ID, Percent(hot.Rate.Executed/cmp.Or(c.Rate.Executed, 1)))
		advice = "A few keys carry most of the load. Group by more fields, or use `partial-key` and merge the parts in another bolt."
	case c.Busy < hot.Busy*0.6:
		text += fmt.Sprintf(" Task %d is much busier than the others.", hot.ID)
		advice = fmt.Sprintf("Check the load on its machine, %s.", hot.Host)
	case spec.Use != "":
		advice = fmt.Sprintf("Check what it writes to, or raise %s.", more)
	case hot.CPU < hot.Busy*mostlyWaiting && !c.Stateful && spec.Pipe == nil:
		advice = fmt.Sprintf("It mostly waits and uses little CPU, so raise %s, or its `concurrency` from %d.", more, max(spec.Concurrency, 1))
	default:
		advice = fmt.Sprintf("Raise %s if there are cores to spare, or make its code faster.", more)
	}
	e.find(Warning, c.ID, text, advice)
}

// blameLimits reports whether a spout is held back though no bolt is busy, and says by what.
func (e *examination) blameLimits() bool {
	for i := range e.Components {
		c := &e.Components[i]
		if !c.IsSpout() {
			continue
		}
		limit := config.MaxSpoutPending.Get(e.status.Definition.ConfigOf(e.status.Definition.Component(c.ID)))
		if limit > 0 && slices.ContainsFunc(c.Tasks, func(task Task) bool { return task.Pending >= limit }) {
			e.find(Warning, c.ID, fmt.Sprintf("%s waits at its limit of %s, though no bolt is busy.", c.ID, counted(limit, "pending record")),
				fmt.Sprintf("Raise %s.", config.MaxSpoutPending.Name))
			return true
		}
		if c.Blocked > mostOfTheTime {
			e.find(Warning, c.ID, fmt.Sprintf("%s waits for its receivers %s of the time, though no bolt is busy.", c.ID, Percent(c.Blocked)),
				"Look at the CPU of the machines, the network between workers, and any `batch.wait`.")
			return true
		}
	}
	return false
}

func (e *examination) blameInput(spout, bolt *Component) {
	var rate float64
	for i := range e.Components {
		if e.Components[i].IsSpout() {
			rate += e.Components[i].Rate.Emitted
		}
	}
	switch {
	case rate == 0:
		e.find(Healthy, "", "It is idle: its spouts have nothing to emit.", "")
	case hottest(spout).Busy >= saturated && spout.Rate.Emitted > 0 && (spout.CPU >= mostOfTheTime || spout.Lag != nil && *spout.Lag > 0):
		e.Bottleneck = spout.ID
		e.find(Warning, spout.ID, fmt.Sprintf("%s is the bottleneck: it emits %s tuples a second, and the bolts could take more.", spout.ID, Amount(spout.Rate.Emitted)),
			"Raise its `parallelism` if its source can be split, or have it emit many tuples in each call.")
	case bolt == nil:
		e.find(Healthy, "", fmt.Sprintf("It keeps up with its input of %s tuples a second.", Amount(rate)), "")
	default:
		e.find(Healthy, "", fmt.Sprintf("It keeps up with its input of %s tuples a second. The busiest bolt is %s, at %s.",
			Amount(rate), bolt.ID, Percent(hottest(bolt).Busy)), "")
	}
}
