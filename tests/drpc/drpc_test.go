// Package drpc tests calls to topologies under `run`, `dev` and a cluster.
package drpc

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"rainband/tests/testkit"
)

const topology = `name: echo
spouts:
  calls: {use: drpc, with: {function: echo}}
bolts:
  echo: {run: python3 echo.py, parallelism: 2, inputs: [calls], outputs: [request, result]}
  answer: {use: drpc, inputs: [echo]}
`

const echo = `from rainband import Bolt

class Echo(Bolt):
    def process(self, tup):
        request, args = tup
        if args == "raise":
            raise ValueError("asked to")
        if args != "ignore":
            self.emit([request, {"json": [1.0]} if args == "json" else args + "!"])

Echo().run()
`

// daemon is a project whose settings give DRPC ports of its own.
type daemon struct {
	*testkit.Project
	t        *testing.T
	url      string
	settings []string
}

func newDaemon(t *testing.T, p *testkit.Project, more ...string) daemon {
	t.Helper()
	port := testkit.FreePort(t)
	settings := append([]string{
		fmt.Sprintf("drpc.http.port: %d", port), fmt.Sprintf("drpc.invocations.port: %d", testkit.FreePort(t)), "drpc.servers: [127.0.0.1]",
	}, more...)
	p.Write("storm.yaml", strings.Join(settings, "\n"))
	return daemon{p, t, fmt.Sprintf("http://127.0.0.1:%d", port), settings}
}

func echoProject(t *testing.T) *testkit.Project {
	t.Helper()
	return testkit.NewProject(t, map[string]string{"topology.yaml": topology, "echo.py": echo})
}

// call returns the status and body as one text, or the error.
func (d daemon) call(method, path, body string, headers ...string) string {
	request, err := http.NewRequestWithContext(d.t.Context(), method, d.url+path, strings.NewReader(body))
	if err != nil {
		return err.Error()
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err.Error()
	}
	defer func() { _ = response.Body.Close() }()
	text, _ := io.ReadAll(response.Body)
	return fmt.Sprintf("%d %s", response.StatusCode, text)
}

func (d daemon) want(got, prefix string) {
	d.t.Helper()
	if !strings.HasPrefix(got, prefix) {
		d.t.Errorf("the answer is %.300q, want %q", got, prefix)
	}
}

func (d daemon) await(path, answer string, headers ...string) {
	d.t.Helper()
	testkit.WaitFor(d.t, "the answer "+answer, func() bool { return strings.HasPrefix(d.call("GET", path, "", headers...), answer) })
}

func TestStormsRoutesAndErrorCodes(t *testing.T) {
	t.Parallel()
	d := newDaemon(t, echoProject(t), "drpc.max_buffer_size: 100")
	run := d.Start("run", "--config", "storm.yaml")
	d.await("/drpc/echo", "200 !")

	d.want(d.call("GET", "/drpc/echo/a%20b/../c//d", ""), "200 a b/../c//d!")
	d.want(d.call("POST", "/drpc/echo", "雨 \"<b>\"\n"), "200 雨 \"<b>\"\n!")
	d.want(d.call("POST", "/drpc/echo", "json"), `200 {"json":[1.0]}`)
	d.want(d.call("GET", "/drpc/echo/raise", ""), `400 {"error":"FAILED_REQUEST"`)
	d.want(d.call("GET", "/drpc/ecco/x", ""), `400 {"error":"FAILED_REQUEST","errorMessage":"no running topology serves the function \"ecco\"`)
	d.want(d.call("POST", "/drpc/echo", strings.Repeat("x", 101)), "413 ")
	d.want(d.call("POST", "/drpc/echo", "\xff"), "400 ")
	d.want(d.call("GET", "/drpc/echo/x", "", "Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "document"), "403 ")

	var callers sync.WaitGroup
	for caller := range 50 {
		callers.Go(func() { d.want(d.call("POST", "/drpc/echo", fmt.Sprint(caller)), fmt.Sprintf("200 %d!", caller)) })
	}
	callers.Wait()

	d.MustRun("drpc-client", "--config", "storm.yaml", "-f", "echo", "a", "b").WantStdout(`echo "a" => "a!"`, `echo "b" => "b!"`)
	d.Run("drpc-client", "--config", "storm.yaml", "echo", "a", "ecco", "b").WantStatus(1).WantStdout(`"a!"`).WantStderr("FAILED_REQUEST")
	run.Interrupt().WantStatus(0)
	d.Run("drpc-client", "--config", "storm.yaml", "echo", "a").WantStatus(1).WantStderr("no DRPC daemon")
}

func TestACallWithNoResultTimesOut(t *testing.T) {
	t.Parallel()
	d := newDaemon(t, echoProject(t), "drpc.request.timeout.secs: 0.3")
	d.Start("run", "--config", "storm.yaml")
	d.await("/drpc/echo/ignore", `504 {"error":"SERVER_TIMEOUT"`)
}

func TestCallersBeyondLoopbackNeedAToken(t *testing.T) {
	t.Parallel()
	d := newDaemon(t, echoProject(t))
	d.Run("run", "--config", "storm.yaml", "-c", "rainband.listen.address=0.0.0.0").WantStatus(1).WantStderr("drpc.http.token")

	d.Start("run", "--config", "storm.yaml", "-c", "drpc.http.token=sesame")
	d.await("/drpc/echo/x", "200 x!", "Authorization", "Bearer sesame")
	d.want(d.call("GET", "/drpc/echo/x", ""), "401 ")
	d.MustRun("drpc-client", "--config", "storm.yaml", "-c", "drpc.http.token=sesame", "echo", "x").WantStdout(`"x!"`)
}

func TestThePrimesExampleUnderDev(t *testing.T) {
	t.Parallel()
	d := newDaemon(t, testkit.CopyProject(t, testkit.Path("examples", "drpc-primes")), fmt.Sprintf("nimbus.port: %d", testkit.FreePort(t)))
	dev := d.Start("dev", "--config", "storm.yaml")
	dev.WaitFor("Nimbus", func() bool { return d.Run("list", "--config", "storm.yaml").Status == 0 })
	d.MustRun("submit", "--config", "storm.yaml", ".")

	d.MustRun("drpc-client", "--config", "storm.yaml", "-f", "primes", "100000", "0").WantStdout(`"100000" => "9592"`, `"0" => "0"`)
	d.want(d.call("GET", "/drpc/primes/many", ""), `400 {"error":"FAILED_REQUEST"`)
}

func TestWorkersFindADaemonThatWasKilled(t *testing.T) {
	t.Parallel()
	d := newDaemon(t, echoProject(t))
	testkit.StartCluster(t, 1, d.settings...).Join(d.Project)
	first := d.Start("drpc")
	d.await("/drpc/echo/x", "400 ")
	d.MustRun("submit", "-c", "topology.workers=2", ".")
	d.want(d.call("GET", "/drpc/echo/x", ""), "200 x!")

	first.Kill()
	d.Start("drpc")
	d.await("/drpc/echo/y", "200 y!")
	d.MustRun("kill", "echo")
	d.await("/drpc/echo/z", `400 {"error":"FAILED_REQUEST","errorMessage":"no running topology`)
}
