package limits

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"rainband/tests/testkit"
)

// Each port gets more idle clients than its whole process has descriptors.
const descriptors, idleClients = 512, 600

const everyListener = `name: ports
config: {topology.workers: 2}
spouts:
  posts: {use: http, with: {listen: %d, token: %[5]s}}
  guarded: {use: socket, with: {listen: %[2]d, token: %[5]s}}
  open: {use: socket, with: {listen: %[3]d}}
  calls: {use: drpc, with: {function: echo}}
bolts:
  live: {use: sse, with: {listen: %[4]d, token: %[5]s}, inputs: [posts, guarded, open]}
  answer: {use: drpc, inputs: [calls]}
`

// devCluster is `rainband dev`, with every port that Rainband can open.
type devCluster struct {
	project
	process                                        *testkit.Process
	nimbus, supervisor, ui, metrics, calls, invoke int
	slots                                          [2]int
	posts, guarded, open, live                     int
	member                                         *http.Client
	memberTLS                                      *tls.Config
	uiToken                                        string
}

func startDev(t *testing.T) *devCluster {
	t.Helper()
	c := &devCluster{project: newProject(t, nil)}
	for _, port := range []*int{&c.nimbus, &c.supervisor, &c.ui, &c.metrics, &c.calls, &c.invoke, &c.slots[0], &c.slots[1], &c.posts, &c.guarded, &c.open, &c.live} {
		*port = testkit.FreePort(t)
	}
	c.Setenv("RAINBAND_UI_PORT", fmt.Sprint(c.ui))
	c.Write("topology.yaml", fmt.Sprintf(everyListener, c.posts, c.guarded, c.open, c.live, secret))
	c.Write("../home/.storm/storm.yaml", fmt.Sprintf("nimbus.seeds: [127.0.0.1]\nnimbus.port: %d\nsupervisor.thrift.port: %d\n"+
		"rainband.supervisor.metrics.port: %d\ndrpc.servers: [127.0.0.1]\ndrpc.http.port: %d\ndrpc.invocations.port: %d\n"+
		"supervisor.slots.ports: [%d, %d]\nrainband.update.probation.secs: 0\n",
		c.nimbus, c.supervisor, c.metrics, c.calls, c.invoke, c.slots[0], c.slots[1]))
	c.process = c.startUnder(fmt.Sprint("ulimit -n ", descriptors), 1024, "dev")
	for _, ready := range []string{"Nimbus is leading", "joined the cluster", "listening on " + address(c.calls)} {
		c.process.WaitForOutput(ready)
	}
	credential := filepath.Join(c.Home, ".rainband", "credential.pem")
	pair, err := tls.LoadX509KeyPair(credential, credential)
	c.must(err)
	c.memberTLS = &tls.Config{MinVersion: tls.VersionTLS13, Certificates: []tls.Certificate{pair}, RootCAs: x509.NewCertPool(), ServerName: pair.Leaf.DNSNames[0]}
	c.memberTLS.RootCAs.AddCert(pair.Leaf)
	c.member = &http.Client{Timeout: testkit.Patience, Transport: &http.Transport{
		TLSClientConfig: c.memberTLS, DisableKeepAlives: true, ExpectContinueTimeout: testkit.Patience,
	}}
	c.uiToken = strings.TrimSpace(c.MustRun("ui", "--token").Stdout)
	return c
}

// workerAPIs returns the port on which each worker meets its supervisor. A new process would have a new one.
func (c *devCluster) workerAPIs() (ports []int) {
	c.t.Helper()
	files, err := filepath.Glob(filepath.Join(c.Home, ".rainband", "local", "dev", "supervisor", "workers", "*", "address"))
	c.must(err)
	for _, file := range files {
		text, err := os.ReadFile(file)
		c.must(err)
		var port int
		_, err = fmt.Sscanf(string(text), "127.0.0.1:%d", &port)
		c.must(err)
		ports = append(ports, port)
	}
	if len(ports) != 2 {
		c.t.Fatalf("the workers' ports are %v, want two", ports)
	}
	return ports
}

// pester sends a port garbage, and then opens connections that stay silent or stop halfway. It returns how many of
// those the server has yet to close.
func (c *devCluster) pester(port int) *atomic.Int64 {
	c.t.Helper()
	noise := make([]byte, 128<<10)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	const tlsStart, zeroMQStart = "\x16\x03\x01\x40\x00\x01\xff\xff\xff", "\xff\x00\x00\x00\x00\x00\x00\x00\x01\x7f\x03"
	for _, start := range []string{"\x00", tlsStart, zeroMQStart, "GET / HTTP/1.1\r\nHost: ", "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"} {
		connection := c.dial(port, "")
		c.must(connection.SetDeadline(time.Now().Add(testkit.Patience)))
		_, _ = connection.Write(append([]byte(start), noise...)) // the server may hang up at any point
		abort(connection)
	}
	left := new(atomic.Int64)
	for n := range idleClients {
		connection, err := new(net.Dialer).DialContext(c.t.Context(), "tcp", address(port))
		if err != nil { // the server can close it before the dialler has looked
			continue
		}
		c.t.Cleanup(func() { _ = connection.Close() })
		_, _ = io.WriteString(connection, []string{"", "GE", tlsStart[:3]}[n%3])
		left.Add(1)
		go func() {
			_, _ = io.Copy(io.Discard, connection)
			abort(connection)
			left.Add(-1)
		}()
	}
	return left
}

func (c *devCluster) web(method string, port int, path, body string) string {
	return c.ask(plainClient, method, "http://"+address(port)+path, c.uiToken, strings.NewReader(body))
}

func TestGarbageAndIdleClientsOnEveryPortHarmNobody(t *testing.T) {
	t.Parallel()
	c := startDev(t)
	idle := map[int]*atomic.Int64{}
	for _, port := range []int{c.nimbus, c.supervisor, c.ui, c.metrics, c.calls, c.invoke} {
		idle[port] = c.pester(port)
	}
	c.MustRun("submit", ".")
	workers := c.workerAPIs()
	_, awaitOld := c.subscribe(c.live)
	oldSender := c.dial(c.open, "before\n")
	awaitOld("before")
	for _, port := range append([]int{c.slots[0], c.slots[1], c.posts, c.guarded, c.open, c.live}, workers...) {
		idle[port] = c.pester(port)
	}

	c.send(oldSender, "from an old sender\n")
	awaitOld("from an old sender")
	c.checkNewcomers(workers)
	c.MustRun("logs", "ports", "--tail", "1000").WantStdout("closed the silent connection from")
	if log := c.process.Stderr(); !strings.Contains(log, "closed the silent connection from") || strings.Contains(log, "too many open files") {
		t.Error("the daemons did not make room before they ran out of descriptors")
	}

	delete(idle, c.open) // where no token is due, a sender may take its time
	for port, left := range idle {
		c.process.WaitFor(fmt.Sprint("the silent clients of port ", port, " to be closed"), func() bool { return left.Load() == 0 })
	}
	if now := c.workerAPIs(); fmt.Sprint(now) != fmt.Sprint(workers) {
		t.Errorf("a worker was replaced: their ports were %v, and are %v", workers, now)
	}
	c.checkBodies()
}

// checkNewcomers uses each port through a new connection.
func (c *devCluster) checkNewcomers(workers []int) {
	c.t.Helper()
	_, await := c.subscribe(c.live)
	c.wantAnswer(c.postUntilTaken(c.posts, "posted"), 200)
	await("posted")
	c.dial(c.guarded, secret+"\nwith a token\n")
	await("with a token")
	c.dial(c.open, "with none\n")
	await("with none")
	c.wantAnswer(c.post(c.calls, "/drpc/echo", "called"), 200, "called")
	c.wantAnswer(c.web(http.MethodGet, c.ui, "/api/v1/topology/summary", ""), 200, `"ports"`)
	c.wantAnswer(c.web(http.MethodGet, c.metrics, "/metrics", ""), 200, "rainband_")
	c.MustRun("status", "ports").WantStdout("guarded")
	for _, port := range append([]int{c.supervisor}, workers...) {
		c.wantAnswer(c.ask(c.member, http.MethodGet, "https://"+address(port)+"/nothing", "", nil), 404)
	}
	for _, port := range []int{c.slots[0], c.slots[1], c.invoke} {
		connection := tls.Client(c.dial(port, ""), c.memberTLS)
		c.must(connection.SetDeadline(time.Now().Add(testkit.Patience)))
		c.must(connection.HandshakeContext(c.t.Context()))
		_ = connection.Close()
	}
}

// checkBodies sends each daemon the largest body that it takes, one that is larger, and one that is all nesting.
func (c *devCluster) checkBodies() {
	c.t.Helper()
	padded := func(size int) string { return `{"x":"` + strings.Repeat("x", size-len(`{"x":""}`)) + `"}` }
	toMember := func(port int, path string) func(string) string {
		return func(body string) string {
			return c.ask(c.member, http.MethodPost, "https://"+address(port)+path, "", strings.NewReader(body))
		}
	}
	for _, daemon := range []struct {
		send       func(body string) string
		mebibytes  int
		whenParsed string
	}{
		{toMember(c.nimbus, "/v1/topologies/ports/changes"), 16, "has no id"},
		{toMember(c.supervisor, "/v1/store/letters"), 16, "names no topology"},
		{func(body string) string { return c.web(http.MethodPost, c.ui, "/ui/topologies/ports/rebalance", body) }, 1, "unknown field"},
	} {
		c.wantAnswer(daemon.send(padded(daemon.mebibytes<<20)), 400, daemon.whenParsed)
		c.wantAnswer(daemon.send(padded(daemon.mebibytes<<20+1)), 400, fmt.Sprintf("over the limit of %d", daemon.mebibytes))
		c.wantAnswer(daemon.send(`{"x":`+nested(20_000)+`}`), 400, "exceeded max depth")
	}
	argument := strings.Repeat("x", 1<<20)
	c.wantAnswer(c.post(c.calls, "/drpc/echo", argument), 200, argument)
	c.wantAnswer(c.post(c.calls, "/drpc/echo", argument+"x"), 413, "drpc.max_buffer_size")
}
