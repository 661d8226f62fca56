package limits

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"rainband/tests/testkit"
)

// listening runs a spout on a port into out.jsonl. spout is its keys, with %d for the port.
func listening(t *testing.T, mebibytes int, spout string, flags ...string) (project, *testkit.Process, int) {
	t.Helper()
	port := testkit.FreePort(t)
	p := newProject(t, map[string]string{
		"topology.yaml": fmt.Sprintf("spouts:\n  in: {"+spout+"}\nbolts:\n  out: {use: file, with: {path: out.jsonl}, inputs: [in]}\n", port),
	})
	run := p.start(mebibytes, append([]string{"run", "--dead-letters", "dead.jsonl"}, flags...)...)
	run.WaitForOutput("listening on")
	return p, run, port
}

// postUntilTaken allows for a topology that is slow to take a record on a loaded machine.
func (p project) postUntilTaken(port int, body string) (answer string) {
	p.t.Helper()
	testkit.WaitFor(p.t, "the spout to have room", func() bool {
		answer = p.post(port, "/", body)
		return !strings.HasPrefix(answer, "429") && !strings.HasPrefix(answer, "503")
	})
	return answer
}

func TestBodiesOfTheHTTPSpout(t *testing.T) {
	t.Parallel()
	const limit = 4 << 20
	p, run, port := listening(t, smallCap, "use: http, with: {listen: %d, format: jsonl}, outputs: [line]")
	padded := func(size int) string { return `{"line":"` + strings.Repeat("x", size-len(`{"line":""}`)) + `"}` }
	p.wantAnswer(p.postUntilTaken(port, padded(limit)), 200, `"accepted":1`)
	p.wantAnswer(p.post(port, "/", padded(limit+1)), 413, "max_body_bytes, which is 4194304")
	p.wantAnswer(p.postUntilTaken(port, `{"line":`+nested(limit/2-8)+`}`), 422, "nested more than 500 deep")

	var member bytes.Buffer
	packer := gzip.NewWriter(&member)
	_, err := packer.Write(make([]byte, limit))
	p.must(err)
	p.must(packer.Close())
	bomb := strings.Repeat(member.String(), 256) // a gibibyte, unpacked
	head := fmt.Sprintf("POST / HTTP/1.1\r\nHost: localhost\r\nContent-Encoding: gzip\r\nContent-Length: %d\r\n\r\n", len(bomb))
	p.wantAnswer(p.exchange(port, head+bomb), 413, "max_body_bytes")
	p.wantAnswer(p.exchange(port, "POST / HTTP/1.1\r\nHost: localhost\r\nLong: "+strings.Repeat("x", 70<<10)), 431)

	p.wantAnswer(p.postUntilTaken(port, `{"line":"after"}`), 200)
	p.awaitSaved(run, "after")
	wantLines(t, p.Read("out.jsonl"), strings.Repeat("x", limit-len(`{"line":""}`)), "after")
}

// exchange reads the answer to a request, whether or not the server takes all of that.
func (p project) exchange(port int, request string) string {
	p.t.Helper()
	connection := p.dial(port, "")
	go func() { _, _ = io.WriteString(connection, request) }()
	p.must(connection.SetReadDeadline(time.Now().Add(testkit.Patience)))
	response, err := http.ReadResponse(bufio.NewReader(connection), nil)
	p.must(err)
	defer func() { _ = response.Body.Close() }()
	text, _ := io.ReadAll(response.Body)
	return fmt.Sprintf("%d %s", response.StatusCode, text)
}

func TestIdleHTTPClientsGiveUpTheirPlaces(t *testing.T) {
	t.Parallel()
	for name, request := range map[string]string{
		"between requests": "GET / HTTP/1.1\r\nHost: localhost\r\n\r\n",
		"within a body":    "POST / HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: 100\r\n\r\n",
	} {
		t.Run(name, func(t *testing.T) {
			p, run, port := listening(t, smallCap, "use: http, with: {listen: %d, max_connections: 1}")
			idler := p.dial(port, request)
			_, err := idler.Read(make([]byte, 1)) // so it has the place
			p.must(err)
			p.wantAnswer(p.postUntilTaken(port, "newcomer"), 200)
			p.awaitSaved(run, "newcomer")
			p.must(idler.SetReadDeadline(time.Now().Add(30 * time.Second))) // less than the server's own timeouts
			_, err = io.Copy(io.Discard, idler)
			p.must(err)
		})
	}
}

// subscribe returns a function that waits for an event of an sse bolt.
func (p project) subscribe(port int) (connection net.Conn, await func(text string)) {
	p.t.Helper()
	connection = p.dial(port, "GET /events?token="+secret+" HTTP/1.1\r\nHost: localhost\r\n\r\n")
	events := bufio.NewReader(connection)
	await = func(text string) {
		p.t.Helper()
		p.must(connection.SetReadDeadline(time.Now().Add(testkit.Patience)))
		for line := ""; !strings.Contains(line, text); {
			var err error
			line, err = events.ReadString('\n')
			p.must(err)
		}
	}
	await("retry:")
	return connection, await
}

func TestAFullHTTPPortRefusesAndKeepsItsClients(t *testing.T) {
	t.Parallel()
	in, out := testkit.FreePort(t), testkit.FreePort(t)
	p := newProject(t, map[string]string{"topology.yaml": fmt.Sprintf(
		"spouts:\n  in: {use: socket, with: {listen: %d}}\nbolts:\n  out: {use: sse, with: {listen: %d, max_connections: 2}, inputs: [in]}\n", in, out)})
	run := p.start(smallCap, "run")
	run.WaitForOutput("listening on " + address(in))
	run.WaitForOutput("listening on " + address(out))
	first, _ := p.subscribe(out)
	_, await := p.subscribe(out)
	page := func() string { return p.ask(plainClient, http.MethodGet, "http://"+address(out), "", nil) }
	p.wantAnswer(page(), 503, "limit of 2 connections; raise max_connections")
	p.dial(in, "news\n")
	await("news")
	p.must(first.Close())
	run.WaitFor("a place", func() bool { return strings.HasPrefix(page(), "200") })
}

func TestASenderWaitsAtAFullSocketAndLosesNothing(t *testing.T) {
	t.Parallel()
	p, run, port := listening(t, smallCap, "use: socket, with: {listen: %d, max_connections: 1}")
	first := p.dial(port, "first\n")
	p.awaitSaved(run, "first")
	p.must(p.dial(port, "second\nthird\n").Close())
	run.WaitForOutput("a connection must wait: " + address(port) + " is serving its limit of 1 connections; raise max_connections")
	p.send(first, "still served\n")
	p.awaitSaved(run, "still served")
	wantLines(t, p.Read("out.jsonl"), "first", "still served")
	p.must(first.Close())
	p.awaitSaved(run, "second", "third")
}

// Together the unfinished lines are larger than the cap on memory.
func TestLongLinesTakeTurnsAtASocket(t *testing.T) {
	t.Parallel()
	const senders, size = 300, 4 << 20
	p, run, port := listening(t, 1024, "use: socket, with: {listen: %d}", "-c", fmt.Sprint(messageKey, "=", 2*size))
	unfinished := bytes.Repeat([]byte("x"), size)
	var sending sync.WaitGroup
	var connections []net.Conn
	for range senders {
		connection := p.dial(port, "")
		if tcp, isTCP := connection.(*net.TCPConn); isTCP { // or the system would hold all that the spout does not
			p.must(tcp.SetWriteBuffer(128 << 10))
		}
		connections = append(connections, connection)
		sending.Go(func() { _, _ = connection.Write(unfinished) }) // it ends when the test closes it
	}
	p.dial(port, "short\n")
	p.awaitSaved(run, "short")
	run.WaitForOutput("in the middle of a long line, while others were waiting")
	for _, connection := range connections {
		abort(connection)
	}
	sending.Wait()
	long := strings.Repeat("y", size)
	p.dial(port, long+"\n")
	p.awaitSaved(run, `y"}`)
	wantLines(t, p.Read("out.jsonl"), "short", long)
}

// abort ends a connection as a failure does, so that its last line does not count as whole.
func abort(connection net.Conn) {
	if tcp, isTCP := connection.(*net.TCPConn); isTCP {
		_ = tcp.SetLinger(0)
	}
	_ = connection.Close()
}
