// Package slot decides what a supervisor does with one port. It has no clock, process or goroutine:
// an event goes in, and the next state and the actions to take come out.
//
// A slot has at most one process, and is told of that process's end before it launches another.
package slot

import "time"

// State is where a slot stands with its worker.
type State string

// The states.
const (
	Idle     State = ""
	Fetching State = "fetching"
	Opening  State = "opening" // the process runs, and its tasks are not all open
	Ready    State = "ready"
	Waiting  State = "waiting" // to try again
	Stopping State = "stopping"
	Failed   State = "failed" // for as long as this worker is wanted
)

// Slot is one port. The zero value is idle.
type Slot struct {
	State State
	// Worker has the port. Wanted should have it, and differs only while Worker is stopping.
	Worker, Wanted string
	// Turn numbers the slot's states. The outcome of a fetch or a timer must quote the turn that asked for it.
	Turn int
	// setbacks counts Worker's recent failed fetches and deaths.
	setbacks int
}

// Event is something that happened to a slot.
type Event interface{ apply(Slot) (Slot, []Action) }

// The events.
type (
	// Want names the worker that should have the port, or is empty for none.
	Want struct{ Worker string }
	// Found says that an earlier supervisor left a worker running on an idle slot's port.
	Found struct{ Worker string }
	// Fetched ends a Fetch.
	Fetched struct {
		Turn int
		OK   bool
	}
	// Opened says that every task of the process has opened.
	Opened struct{}
	// Exited says that the process is gone, or could not be started.
	Exited struct{ Fatal bool }
	// Expired ends a Backoff or a Stop.
	Expired struct{ Turn int }
)

// Verb is a kind of action.
type Verb string

// The verbs. Each concerns the slot's Worker.
const (
	Fetch   Verb = "fetch"   // get its bundle
	Launch  Verb = "launch"  // start its process, or adopt it if it runs
	Backoff Verb = "backoff" // send Expired after the action's Delay
	Stop    Verb = "stop"    // ask the process to end, and send Expired when its grace is over
	Kill    Verb = "kill"
)

// Action is something for the supervisor to do.
type Action struct {
	Verb  Verb
	Delay time.Duration
}

// Step applies an event. One that does not fit the state changes nothing.
func (s Slot) Step(event Event) (Slot, []Action) { return event.apply(s) }

// HasProcess says whether the slot's worker may be running.
func (s Slot) HasProcess() bool { return s.State == Opening || s.State == Ready || s.State == Stopping }

func (e Want) apply(s Slot) (Slot, []Action) {
	s.Wanted = e.Worker
	switch {
	case s.Wanted == s.Worker || s.State == Stopping:
		return s, nil
	case s.HasProcess():
		return s.enter(Stopping, Action{Verb: Stop})
	}
	return s.takeWanted()
}

func (e Found) apply(s Slot) (Slot, []Action) {
	if s.State != Idle {
		return s, nil
	}
	s.Worker, s.Wanted = e.Worker, e.Worker
	return s.enter(Opening, Action{Verb: Launch})
}

func (e Fetched) apply(s Slot) (Slot, []Action) {
	switch {
	case s.State != Fetching || e.Turn != s.Turn:
		return s, nil
	case e.OK:
		return s.enter(Opening, Action{Verb: Launch})
	}
	return s.retry()
}

func (Opened) apply(s Slot) (Slot, []Action) {
	if s.State != Opening {
		return s, nil
	}
	s.setbacks = min(s.setbacks, setbacksOnceReady)
	return s.enter(Ready)
}

func (e Exited) apply(s Slot) (Slot, []Action) {
	switch {
	case !s.HasProcess():
		return s, nil
	case s.State == Stopping:
		return s.takeWanted()
	case e.Fatal:
		return s.enter(Failed)
	}
	return s.retry()
}

func (e Expired) apply(s Slot) (Slot, []Action) {
	switch {
	case e.Turn == s.Turn && s.State == Waiting:
		return s.enter(Fetching, Action{Verb: Fetch})
	case e.Turn == s.Turn && s.State == Stopping:
		return s, []Action{{Verb: Kill}}
	}
	return s, nil
}

func (s Slot) enter(state State, actions ...Action) (Slot, []Action) {
	s.State = state
	s.Turn++
	return s, actions
}

func (s Slot) takeWanted() (Slot, []Action) {
	if s.Worker, s.setbacks = s.Wanted, 0; s.Worker == "" {
		return s.enter(Idle)
	}
	return s.enter(Fetching, Action{Verb: Fetch})
}

// The first retry is immediate, and then the delay doubles. A worker that got as far as Ready has
// shown that it can start, so it waits a second at most.
const (
	firstDelay        = 125 * time.Millisecond
	lastDelay         = 8 * time.Second
	setbacksOnceReady = 4
)

func (s Slot) retry() (Slot, []Action) {
	var delay time.Duration
	for i := 0; i < s.setbacks && delay < lastDelay; i++ {
		delay = max(2*delay, firstDelay)
	}
	s.setbacks++
	return s.enter(Waiting, Action{Verb: Backoff, Delay: delay})
}
