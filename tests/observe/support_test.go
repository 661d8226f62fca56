// Package observe_test looks at running topologies as an operator does: from a terminal, and over HTTP.
package observe_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"rainband/tests/testkit"
)

// site is a project whose commands go to a one-machine cluster, or that has a run of its own.
type site struct {
	*testkit.Project
	t       *testing.T
	process *testkit.Process
	// machinePort is where the supervisor serves its metrics.
	machinePort int
}

func newSite(t *testing.T) *site {
	t.Parallel()
	s := &site{Project: testkit.CopyProject(t, "testdata/parts"), t: t, machinePort: testkit.FreePort(t)}
	s.Write("../home/.storm/storm.yaml",
		fmt.Sprintf("nimbus.port: %d\nui.port: 0\nrainband.supervisor.metrics.port: %d\n", testkit.FreePort(t), s.machinePort))
	return s
}

// write makes a topology named "job" with a spout named "numbers". rest follows that spout's outputs.
func (s *site) write(rest string) {
	s.Write("topology.yaml", "name: job\nspouts:\n  numbers:\n    run: python3 numbers_spout.py\n    outputs: [n, text]\n"+strings.TrimPrefix(rest, "\n"))
}

func submit(t *testing.T, topology string) *site {
	s := newSite(t)
	s.write(topology)
	s.process = s.StartDev()
	s.MustRun("submit", ".")
	return s
}

type figures struct {
	ID    string
	Total struct {
		Emitted, Transferred, Acked, Failed int
		DeadLettered                        int `json:"dead_lettered"`
		CPU, Busy, Elapsed                  float64
	}
	Busy, Blocked, Oldest float64
	Execute, Complete     struct{ Mean float64 }
	Queued, Pending       int
	Memory                int
	Lag                   *float64
	CheckpointAge         *float64 `json:"checkpoint_age"`
	Metrics               map[string]float64
}

type status struct {
	Status    string
	Workers   []struct{}
	Diagnosis struct {
		Level, Bottleneck string
		Findings          []struct{ Level, Component, Text, Advice string }
	}
	Figures []figures
	Edges   []struct {
		From, To, Stream string
		Transferred      int
	}
}

func (s status) of(id string) figures {
	for _, f := range s.Figures {
		if f.ID == id {
			return f
		}
	}
	return figures{}
}

func (s *site) await(what string, condition func(status) bool) (last status) {
	s.t.Helper()
	testkit.WaitFor(s.t, what, func() bool {
		last = status{}
		return json.Unmarshal([]byte(s.MustRun("status", "job", "--json").Stdout), &last) == nil && condition(last)
	})
	return last
}

var signIn = regexp.MustCompile(`Web UI: (http://[^/]+)/#key=([\w-]+)`)

// ask makes a request of the site's web server, with its credential.
func (s *site) ask(method, path, body string) (status int, answer string) {
	s.t.Helper()
	s.process.WaitFor("the web server", func() bool { return signIn.MatchString(s.process.Stderr()) })
	link := signIn.FindStringSubmatch(s.process.Stderr())
	return testkit.Request(s.t, method, link[1]+path, link[2], body)
}

func (s *site) want(wanted int, method, path, body string) string {
	s.t.Helper()
	status, answer := s.ask(method, path, body)
	if status != wanted {
		s.t.Fatalf("%s %s: status %d, want %d: %s", method, path, status, wanted, answer)
	}
	return answer
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
