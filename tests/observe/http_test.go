package observe_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"rainband/tests/testkit"
)

// storm gets a route of Storm's API, and returns a function that follows a dotted path into the answer.
func (s *site) storm(route string) func(path string) string {
	s.t.Helper()
	var root any
	if err := json.Unmarshal([]byte(s.want(http.StatusOK, "GET", "/api/v1/"+route, "")), &root); err != nil {
		s.t.Fatal(err)
	}
	return func(path string) string {
		at := root
		for step := range strings.SplitSeq(path, ".") {
			list, _ := at.([]any)
			fields, _ := at.(map[string]any)
			if index, err := strconv.Atoi(step); err == nil && index < len(list) {
				at = list[index]
			} else {
				at = fields[step]
			}
		}
		text, _ := json.Marshal(at)
		return string(text)
	}
}

// wantFields checks pairs of the form path=pattern.
func (s *site) wantFields(route string, pairs ...string) {
	s.t.Helper()
	field := s.storm(route)
	for _, pair := range pairs {
		path, pattern, _ := strings.Cut(pair, "=")
		if !regexp.MustCompile("^" + pattern + "$").MatchString(field(path)) {
			s.t.Errorf("%s: %s is %s, want %s", route, path, field(path), pattern)
		}
	}
}

const decimal = `"\d+\.\d{3}"`

func TestStormsAPI(t *testing.T) {
	s := submit(t, counted)
	s.awaitCounted()
	testkit.WaitFor(t, "fresh figures", func() bool { return s.storm("topology/job")("topologyStats.3.acked") == "1000" })
	id := strings.Trim(s.storm("topology/summary")("topologies.0.id"), `"`)
	s.wantFields("cluster/summary", "supervisors=1", "topologies=1", "slotsTotal=8", "slotsUsed=2", "slotsFree=6", "tasksTotal=7", "executorsTotal=7")
	s.wantFields("nimbus/summary", `nimbuses.0.status="Leader"`, `nimbuses.0.port=\d+`, `nimbuses.0.nimbusUpTime="(\d+m )?\d+s"`)
	s.wantFields("supervisor?id="+strings.Trim(s.storm("supervisor/summary")("supervisors.0.id"), `"`),
		"supervisors.0.slotsUsed=2", `workers.1.topologyName="job"`)
	s.wantFields("topology-workers/"+id, `hostPortList.1.port=\d+`)
	s.wantFields("topology/"+id+"?window=600", `name="job"`, `status="ACTIVE"`, "workersTotal=2", `windowHint="10m 0s"`, "msgTimeout=30",
		`topologyStats.3.window=":all-time"`, "topologyStats.0.emitted=2100", "topologyStats.0.transferred=2300",
		`spouts.0.spoutId="numbers"`, "spouts.0.completeLatency="+decimal, `bolts.0.lastError=".*poisoned.*"`,
		`bolts.2.boltId="fork"`, "bolts.2.executed=1000", "bolts.2.capacity="+decimal, "bolts.2.processLatency="+decimal)
	s.wantFields("topology/"+id+"/component/fork", `componentType="bolt"`, "boltStats.3.acked=1000", `inputStats.0.component="numbers"`,
		`outputStats.1.stream="tens"`, "outputStats.1.emitted=100", "outputStats.1.transferred=300", `executorStats.1.id="\[6-6\]"`)
	testkit.WaitFor(t, "the error to be stored", func() bool { return strings.Contains(s.MustRun("errors", "job").Stdout, "poisoned") })
	s.wantFields("topology/"+id+"/component/count", `componentErrors.0.error=".*poisoned.*"`)
	s.wantFields("topology/"+id+"/metrics", `window-hint="All time"`, `spouts.0.id="numbers"`, `spouts.0.acked.0.stream_id="default"`,
		"spouts.0.acked.0.value=1000", "spouts.0.complete_ms_avg.0.value="+decimal, `bolts.2.id="fork"`, `bolts.2.executed.0.component_id="numbers"`,
		"bolts.2.executed.0.value=1000", `bolts.2.transferred.1.stream_id="tens"`, "bolts.2.transferred.1.value=300")
	s.wantFields("history/summary", `topo-history.0="`+id+`"`)
	s.wantFields("owner-resources", "owners.0.totalTopologies=1", "owners.0.totalWorkers=2", "owners.0.totalTasks=7")
	s.wantFields("topology/"+id+"/lag", `numbers.unit="records"`)
	equal(t, "a secret is shown", strings.Contains(s.want(http.StatusOK, "GET", "/api/v1/topology/"+id, ""), "hunter9"), false)

	s.want(http.StatusOK, "POST", "/api/v1/topology/"+id+"/logconfig", `{"namedLoggerLevels":{"ROOT":{"target_level":"WARN","timeout":600}}}`)
	s.wantFields("topology/"+id+"/logconfig", `namedLoggerLevels.ROOT.target_level="WARN"`)
	for route, status := range map[string]int{"topology/nope": 404, "topology/job/component/nope": 404, "topology/job?window=x": 400, "nope": 404} {
		equal(t, route, strings.Contains(s.want(status, "GET", "/api/v1/"+route, ""), `"errorMessage"`), true)
	}
	s.want(http.StatusBadRequest, "POST", "/api/v1/topology/job/kill/soon", "")
	s.want(http.StatusNotFound, "GET", "/api/v1/topology/job/kill/0", "")

	equal(t, "deactivate", s.want(http.StatusOK, "POST", "/api/v1/topology/"+id+"/deactivate", ""),
		fmt.Sprintf(`{"status":"success","topologyId":%q,"topologyOperation":"deactivate"}`+"\n", id))
	s.MustRun("list").WantStdout("INACTIVE")
	s.want(http.StatusOK, "POST", "/api/v1/topology/"+id+"/activate", "")
	s.want(http.StatusOK, "POST", "/api/v1/topology/"+id+"/rebalance/30", `{"rebalanceOptions":{"numWorkers":1}}`)
	s.await("one worker", func(got status) bool { return got.Status == "ACTIVE" && len(got.Workers) == 1 })
	s.want(http.StatusOK, "POST", "/api/v1/topology/"+id+"/kill/30", "")
	testkit.WaitFor(t, "the topology to go", func() bool { return s.storm("topology/summary")("topologies") == "[]" })
}

func (s *site) awaitSeries(series ...string) (text string) {
	s.t.Helper()
	for _, line := range series {
		testkit.WaitFor(s.t, line, func() bool {
			text = s.want(http.StatusOK, "GET", "/metrics", "")
			return strings.Contains(text, "\n"+line+"\n")
		})
	}
	return text
}

func TestPrometheusHasWhatTheAlertsAndTheManualName(t *testing.T) {
	s := submit(t, counted)
	s.awaitCounted()
	text := s.awaitSeries(
		`rainband_acked_total{component="numbers",task="7",topology="job"} 1000`,
		`rainband_complete_latency_seconds_count{component="numbers",task="7",topology="job"} 1000`,
		`rainband_transferred_total{component="numbers",stream="default",task="7",to="fork",topology="job"} 1000`,
		`rainband_execute_latency_seconds_count{component="each",task="2",topology="job"} 100`,
		`rainband_process_latency_seconds_count{component="each",task="2",topology="job"} 100`,
		`rainband_component_metric{component="each",name="seen",task="2",topology="job"} 100`,
		`rainband_source_lag_records{component="numbers",task="7",topology="job"} 0`,
		`rainband_topology_healthy{topology="job"} 1`, "rainband_slots_used 2",
	)
	token := strings.TrimSpace(s.MustRun("ui", "--token").Stdout)
	var machine string
	testkit.WaitFor(t, "both workers to tell their supervisor what they use", func() bool {
		_, machine = testkit.Request(t, "GET", fmt.Sprintf("http://127.0.0.1:%d/metrics", s.machinePort), token, "")
		return len(regexp.MustCompile(`(?m)^rainband_worker_goroutines\{port="\d+",topology="job"\} [1-9]`).FindAllString(machine, -1)) == 2
	})
	for _, page := range []string{text, machine} {
		if problems, err := promlint.New(strings.NewReader(page)).Lint(); err != nil || len(problems) > 0 {
			t.Errorf("promlint: %v, %v", problems, err)
		}
	}
	text += machine
	for _, file := range []string{"conf/alerts.yml", "docs/operations.md"} {
		content, err := os.ReadFile(testkit.Path(file))
		names := regexp.MustCompile(`rainband_[a-z_]+`).FindAllString(string(content), -1)
		if err != nil || len(names) == 0 {
			t.Fatalf("%s names no metric: %v", file, err)
		}
		for _, name := range names {
			if name != "rainband_source_lag_bytes" && (name != "rainband_worker_memory_bytes" || runtime.GOOS == "linux") &&
				!regexp.MustCompile(`(?m)^(# TYPE )?`+name+`[ {]`).MatchString(text) {
				t.Errorf("%s names %s, which is not served", file, name)
			}
		}
	}
	for _, path := range []string{"/healthz", "/readyz", "/healthz/job"} {
		equal(t, path, s.want(http.StatusOK, "GET", path, ""), "ok\n")
	}
	s.want(http.StatusNotFound, "GET", "/healthz/nope", "")
}

func TestARunServesTheSameEndpoints(t *testing.T) {
	s := newSite(t)
	s.Write("in.txt", "a\nb\nc\n")
	s.Write("topology.yaml", `name: job
spouts:
  lines: {use: file, with: {path: in.txt, follow: true}}
bolts:
  upper: {pipe: tr a-z A-Z, inputs: [lines], outputs: [line]}
  print: {use: stdout, inputs: [upper]}
`)
	s.process = s.Start("run", "--ui")
	s.process.WaitFor("the run to be ready", func() bool { status, _ := s.ask("GET", "/readyz", ""); return status == http.StatusOK })
	s.awaitSeries(
		`rainband_emitted_total{component="upper",stream="default",task="3",topology="job"} 3`,
		`rainband_complete_latency_seconds_count{component="lines",task="1",topology="job"} 3`,
	)
	s.want(http.StatusOK, "POST", "/api/v1/topology/job/deactivate", "")
	s.wantFields("topology/job/logconfig", "namedLoggerLevels={}")
	s.awaitSeries(`rainband_topology_status{status="INACTIVE",topology="job"} 1`)
	s.want(http.StatusBadRequest, "POST", "/api/v1/topology/job/rebalance/0", "")
	s.want(http.StatusOK, "POST", "/api/v1/topology/job/kill/0", "")
	s.process.Wait().WantStatus(0).WantStdout(`{"line":"C"}`)
}
