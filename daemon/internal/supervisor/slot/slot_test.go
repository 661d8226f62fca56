package slot

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// eventFor reads a word of a story. A "late" event quotes a turn that is over.
func eventFor(word string, s Slot) Event {
	return map[string]Event{
		"want a": Want{"a"}, "want b": Want{"b"}, "want none": Want{}, "found a": Found{"a"},
		"fetched": Fetched{s.Turn, true}, "fetch failed": Fetched{s.Turn, false}, "fetched late": Fetched{s.Turn - 1, true},
		"opened": Opened{}, "exited": Exited{}, "fatal": Exited{Fatal: true},
		"expired": Expired{s.Turn}, "expired late": Expired{s.Turn - 1},
	}[word]
}

func describe(s Slot, actions []Action) string {
	parts := []string{string(s.State) + " " + s.Worker}
	for _, action := range actions {
		part := string(action.Verb)
		if action.Verb == Backoff {
			part = fmt.Sprint(part, " ", action.Delay)
		}
		parts = append(parts, part)
	}
	return strings.TrimSpace(strings.Join(parts, ", "))
}

var stories = map[string]string{
	"a worker is replaced": `
		want a: fetching a, fetch
		fetched: opening a, launch
		opened: ready a
		want a: ready a
		want b: stopping a, stop
		opened: stopping a
		expired: stopping a, kill
		exited: fetching b, fetch
		expired late: fetching b`,
	"a worker keeps dying": `
		want a: fetching a, fetch
		fetch failed: waiting a, backoff 0s
		expired: fetching a, fetch
		fetched: opening a, launch
		exited: waiting a, backoff 125ms
		expired: fetching a, fetch
		fetch failed: waiting a, backoff 250ms
		want b: fetching b, fetch
		fetch failed: waiting b, backoff 0s`,
	"a fatal fault is not retried": `
		found a: opening a, launch
		fatal: failed a
		want a: failed a
		expired: failed a
		want none:`,
	"a worker that was left behind is stopped": `
		found a: opening a, launch
		want none: stopping a, stop
		exited:`,
	"a worker is wanted again while it stops": `
		found a: opening a, launch
		want none: stopping a, stop
		want a: stopping a
		exited: fetching a, fetch`,
	"a fetch is overtaken": `
		want a: fetching a, fetch
		want b: fetching b, fetch
		fetched late: fetching b
		fetched: opening b, launch`,
}

func TestStories(t *testing.T) {
	for name, story := range stories {
		t.Run(name, func(t *testing.T) {
			var s Slot
			for line := range strings.Lines(strings.TrimSpace(story)) {
				word, want, _ := strings.Cut(strings.TrimSpace(line), ":")
				var actions []Action
				if s, actions = s.Step(eventFor(word, s)); describe(s, actions) != strings.TrimSpace(want) {
					t.Fatalf("%s: got %q, want %q", word, describe(s, actions), want)
				}
			}
		})
	}
}

func TestBackoffIsBoundedAndShortOnceReady(t *testing.T) {
	s := Slot{State: Opening, Worker: "a", Wanted: "a", setbacks: 1000}
	if got := describe(s.Step(Exited{})); got != "waiting a, backoff 8s" {
		t.Errorf("never ready: %s", got)
	}
	s, _ = s.Step(Opened{})
	if got := describe(s.Step(Exited{})); got != "waiting a, backoff 1s" {
		t.Errorf("once ready: %s", got)
	}
}

func TestNoOrderOfEventsRunsTwoProcessesOrAnUnwantedOne(t *testing.T) {
	words := strings.Split("want a,want b,want none,found a,fetched,fetch failed,fetched late,opened,exited,fatal,expired,expired late", ",")
	random := rand.New(rand.NewPCG(1, 2))
	var s Slot
	running := false
	for range 100_000 {
		event := eventFor(words[random.IntN(len(words))], s)
		if _, exited := event.(Exited); exited {
			running = false
		}
		next, actions := s.Step(event)
		for _, action := range actions {
			if needsProcess := action.Verb == Stop || action.Verb == Kill; needsProcess != running {
				t.Fatalf("%+v after %#v: %s while running is %v", s, event, action.Verb, running)
			}
			running = running || action.Verb == Launch
		}
		if s = next; s.HasProcess() != running || s.Worker != s.Wanted && s.State != Stopping {
			t.Fatalf("%+v after %#v, while running is %v", s, event, running)
		}
	}
}
