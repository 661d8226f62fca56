// Package connectors tests the file, socket, http and sse built-ins under `rainband run`.
package connectors

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"rainband/tests/testkit"
)

const (
	saveToFile = "use: file, with: {path: out.jsonl}"
	readFile   = "use: file, with: {path: in.txt}"
	token      = "s3cret-t0ken"
)

// rig is a project whose spout `in` feeds the bolt `out`. ${port} is a free port.
type rig struct {
	*testkit.Project
	t    *testing.T
	port int
	// client is its own, since closing any httptest server closes the default one's connections.
	client *http.Client
}

func newRig(t *testing.T, guarantee, spout, bolt string) *rig {
	t.Helper()
	t.Parallel()
	r := &rig{t: t, port: testkit.FreePort(t), client: plainClient()}
	topology := fmt.Sprintf("name: rig\nguarantee: %s\nconfig: {topology.state.checkpoint.interval.ms: 50, rainband.outage.give.up.secs: 600}\n"+
		"bolts:\n  out: {inputs: [in], %s}\nspouts:\n  in: {%s}\n", guarantee, bolt, spout)
	r.Project = testkit.NewProject(t, map[string]string{"topology.yaml": strings.ReplaceAll(topology, "${port}", strconv.Itoa(r.port))})
	r.Setenv("TOKEN", token)
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) start() *testkit.Process {
	return r.Start("run", "--data-dir", "data", "--dead-letters", "dead.jsonl")
}

func (r *rig) listen() *testkit.Process {
	run := r.start()
	run.WaitForOutput("listening on")
	return run
}

func (r *rig) address() string { return "127.0.0.1:" + strconv.Itoa(r.port) }

func (r *rig) dial() net.Conn {
	connection, err := new(net.Dialer).DialContext(r.t.Context(), "tcp", r.address())
	r.must(err)
	r.t.Cleanup(func() { _ = connection.Close() })
	return connection
}

// serve allows for a command of a parallel test, which holds a copy of the last listener until its exec.
func (r *rig) serve() (listener net.Listener) {
	var err error
	testkit.WaitFor(r.t, "the port to be free", func() bool {
		listener, err = new(net.ListenConfig).Listen(r.t.Context(), "tcp", r.address())
		return !errors.Is(err, syscall.EADDRINUSE)
	})
	r.must(err)
	r.t.Cleanup(func() { _ = listener.Close() })
	return listener
}

// request takes headers as names and values in turn.
func (r *rig) request(method, path, body string, headers ...string) *http.Request {
	request, err := http.NewRequestWithContext(r.t.Context(), method, "http://"+r.address()+path, strings.NewReader(body))
	r.must(err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	return request
}

// answer has a status of 0 if there was none.
type answer struct {
	status int
	header http.Header
	body   string
}

func ask(client *http.Client, request *http.Request) answer {
	response, err := client.Do(request)
	if err != nil {
		return answer{body: err.Error()}
	}
	defer func() { _ = response.Body.Close() }()
	body, _ := io.ReadAll(response.Body)
	return answer{response.StatusCode, response.Header, string(body)}
}

// untilHeard tries again after a 429, which takes no record, and which a topology that is only slow may give.
func (r *rig) untilHeard(try func() answer) (got answer) {
	r.t.Helper()
	testkit.WaitFor(r.t, "the spout to have room", func() bool {
		got = try()
		return got.status != http.StatusTooManyRequests
	})
	return got
}

func (r *rig) post(body string, headers ...string) answer {
	r.t.Helper()
	return r.untilHeard(func() answer { return ask(r.client, r.request(http.MethodPost, "/", body, headers...)) })
}

func (r *rig) wantAnswer(got answer, status int, text string) {
	r.t.Helper()
	if got.status != status || !strings.Contains(got.body, text) {
		r.t.Errorf("got %d %q, want %d with %q", got.status, got.body, status, text)
	}
}

func (r *rig) saved() (lines []string) {
	for _, record := range testkit.Records[struct{ Line string }](r.t, r.Read("out.jsonl")) {
		lines = append(lines, record.Line)
	}
	return lines
}

func (r *rig) savedCount() int { return strings.Count(r.Read("out.jsonl"), "\n") }

func (r *rig) awaitSaved(run *testkit.Process, count int) {
	r.t.Helper()
	run.WaitFor(fmt.Sprint(count, " lines of output"), func() bool { return r.savedCount() >= count })
}

func (r *rig) wantSaved(text string) {
	r.t.Helper()
	if got := strings.Join(r.saved(), "\n") + "\n"; got != text {
		r.t.Errorf("got %d lines, %.200q; want %d, %.200q", r.savedCount(), got, strings.Count(text, "\n"), text)
	}
}

func (r *rig) wantDead(causes ...string) {
	r.t.Helper()
	letters := testkit.Records[struct{ Cause string }](r.t, r.Read("dead.jsonl"))
	if len(letters) != len(causes) {
		r.t.Fatalf("the dead letters are %v, want %q", letters, causes)
	}
	for i, letter := range letters {
		if !strings.Contains(letter.Cause, causes[i]) {
			r.t.Errorf("the cause %q lacks %q", letter.Cause, causes[i])
		}
	}
}

func numbered(from, to int) string {
	var text strings.Builder
	for n := from; n <= to; n++ {
		fmt.Fprintf(&text, "%d\n", n)
	}
	return text.String()
}
