package connectors

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"rainband/tests/testkit"
)

// recorder is a server in a process of its own. It appends each request to requests.jsonl before it answers.
// Its arguments are its port and, if it is to hang after some, how many to answer.
const recorder = `
const fs = require("fs");
let answers = Number(process.argv[3] ?? Infinity);
require("http").createServer((request, response) => {
  let body = "";
  request.on("data", (part) => (body += part)).on("end", () => {
    fs.appendFileSync("requests.jsonl", JSON.stringify({ key: request.headers["idempotency-key"], ...JSON.parse(body) }) + "\n");
    if (answers-- > 0) response.end();
  });
}).listen(process.argv[2], "127.0.0.1");
`

func (r *rig) startRecorder(answers ...string) *testkit.Process {
	r.Write("recorder.js", recorder)
	return r.StartProgram(testkit.Program(r.t, "node"), append([]string{"recorder.js", fmt.Sprint(r.port)}, answers...)...)
}

// startAndHang returns a run that cannot end, because its recorder has hung after count answers.
func (r *rig) startAndHang(count int) (server, run *testkit.Process) {
	server, run = r.startRecorder(fmt.Sprint(count)), r.start()
	run.WaitFor("requests", func() bool { return strings.Count(r.Read("requests.jsonl"), "\n") > count })
	return server, run
}

// wantOnceByKey checks what a server that honours the idempotency key would have taken.
func (r *rig) wantOnceByKey(text string) {
	r.t.Helper()
	var taken []string
	seen := map[string]bool{}
	for _, request := range testkit.Records[struct{ Key, Line string }](r.t, r.Read("requests.jsonl")) {
		if !seen[request.Key] {
			taken = append(taken, request.Line)
		}
		seen[request.Key] = true
	}
	if want := testkit.Lines(text); !slices.Equal(slices.Sorted(slices.Values(taken)), slices.Sorted(slices.Values(want))) {
		r.t.Errorf("the server took %d records, want %d", len(taken), len(want))
	}
}

func TestAServerKilledUnderLoadLosesAndDeadLettersNothing(t *testing.T) {
	r := newRig(t, "at-least-once", readFile, `use: http, timeout: 1s, with: {in_flight: 4, url: "http://127.0.0.1:${port}/"}`)
	input := numbered(1, 2000) + "same\nsame\n"
	r.Write("in.txt", input)
	server, run := r.startAndHang(300)
	reported := strings.Count(run.Stderr(), "trying again")
	server.Kill()
	run.WaitFor("an error", func() bool { return strings.Count(run.Stderr(), "trying again") > reported })
	outage := time.Now()
	run.WaitFor("the outage to outlast the tuple timeout", func() bool { return time.Since(outage) > 2*time.Second })
	r.startRecorder()
	run.Wait().WantStatus(0).WantStderr("taking records again")
	r.wantOnceByKey(input)
	r.wantDead()
}

func TestKeysSurviveAKilledTopology(t *testing.T) {
	for guarantee, option := range map[string]string{"exactly-once": "method: PUT", "at-least-once": "key: line"} {
		t.Run(guarantee, func(t *testing.T) {
			r := newRig(t, guarantee, readFile, `use: http, with: {url: "http://127.0.0.1:${port}/", `+option+"}")
			r.Write("in.txt", numbered(1, 2000))
			server, run := r.startAndHang(200)
			run.Kill()
			server.Kill()
			r.startRecorder()
			r.start().Wait().WantStatus(0)
			r.wantOnceByKey(numbered(1, 2000))
		})
	}
}

func TestOnlyAPermanentRefusalRejectsAndSecretsStayHidden(t *testing.T) {
	for _, guarantee := range []string{"at-least-once", "exactly-once"} {
		t.Run(guarantee, func(t *testing.T) {
			r := newRig(t, guarantee, readFile,
				`use: http, with: {url: "http://127.0.0.1:${port}/hook/${env:TOKEN}-path", token: "${env:TOKEN}", headers: {X-Team: rain}}`)
			r.Write("in.txt", "500\n422\n401\n302\n429\n")
			server, listener := &moodyServer{t: t}, r.serve()
			go func() { _ = (&http.Server{Handler: server, ReadHeaderTimeout: time.Minute}).Serve(listener) }()
			result := r.start().Wait().WantStatus(3)
			r.wantDead("answered 422")
			if shown := result.Stderr + r.Read("dead.jsonl"); strings.Contains(shown, token) {
				t.Errorf("a secret was shown: %s", shown)
			}
			server.mutex.Lock()
			defer server.mutex.Unlock()
			if want := []int{500, 500, 422, 401, 401, 302, 302, 429, 429}; !slices.Equal(server.asked, want) {
				t.Errorf("the requests were %v, want %v", server.asked, want)
			}
		})
	}
}

// moodyServer answers a record's first request with the status that the record names, and quotes the request.
type moodyServer struct {
	t         *testing.T
	mutex     sync.Mutex
	asked     []int
	notBefore time.Time
}

func (s *moodyServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	var record struct {
		Line int `json:",string"`
	}
	err := json.NewDecoder(r.Body).Decode(&record)
	if err != nil || r.Header.Get("Authorization") != "Bearer "+token || r.Header.Get("X-Team") != "rain" || time.Now().Before(s.notBefore) {
		s.t.Errorf("a bad or early request: %v, %v", r.Header, err)
		return
	}
	again := slices.Contains(s.asked, record.Line)
	if s.asked = append(s.asked, record.Line); again {
		return
	}
	if record.Line == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", "1")
		s.notBefore = time.Now().Add(time.Second)
	}
	w.Header().Set("Location", "/elsewhere")
	http.Error(w, r.URL.Path+" "+r.Header.Get("Authorization"), record.Line)
}

func TestARunOnAFiniteInputGivesUpOnAServerThatStaysAway(t *testing.T) {
	for _, guarantee := range []string{"at-least-once", "exactly-once"} {
		t.Run(guarantee, func(t *testing.T) {
			r := newRig(t, guarantee, readFile, `use: http, with: {url: "http://127.0.0.1:${port}/"}`)
			r.Write("in.txt", "one\ntwo\n")
			r.Run("run", "--data-dir", "data", "--dead-letters", "dead.jsonl", "-c", "rainband.outage.give.up.secs=1").
				WantStatus(1).WantStderr("bolt out", "gave up after 1s", "cannot reach")
			r.wantDead()
			r.startRecorder()
			r.start().Wait().WantStatus(0)
			r.wantOnceByKey("one\ntwo\n")
		})
	}
}
