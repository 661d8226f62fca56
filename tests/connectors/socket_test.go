package connectors

import (
	"io"
	"net"
	"slices"
	"strings"
	"testing"
)

func (r *rig) send(connection net.Conn, text string) {
	_, err := io.WriteString(connection, text)
	r.must(err)
}

func (r *rig) sendAndClose(text string) {
	connection := r.dial()
	r.send(connection, text)
	r.must(connection.Close())
}

func TestLinesOfSeveralConnectionsStayWhole(t *testing.T) {
	r := newRig(t, "exactly-once", "use: socket, with: {listen: ${port}}", saveToFile)
	run := r.listen()
	slow := r.dial()
	r.send(slow, "ha")
	r.sendAndClose("a\r\n\xff\nno newline")
	r.awaitSaved(run, 2)
	r.send(slow, "lf\ncut off by the stop")
	r.awaitSaved(run, 3)
	run.Interrupt().WantStatus(3)
	r.wantSaved("a\nno newline\nhalf\n")
	r.wantDead(":2: text is not valid UTF-8")
}

func TestASocketDropsBrowsersButNotLogsOfRequests(t *testing.T) {
	r := newRig(t, "at-least-once", "use: socket, with: {listen: ${port}}", saveToFile)
	run := r.listen()
	r.wantAnswer(r.post("forged\n"), 0, "")
	r.wantAnswer(ask(plainClient(), r.request("POST", "/"+strings.Repeat("x", 100_000), "forged\n")), 0, "")
	r.sendAndClose("\x16\x03\x01\nforged\n")
	run.WaitFor("three refusals", func() bool { return strings.Count(run.Stderr(), "dropped the connection") == 3 })
	r.sendAndClose("GET /a HTTP/1.1\r\nGET /b HTTP/1.1\r\n")
	r.awaitSaved(run, 2)
	run.Interrupt().WantStatus(0)
	r.wantSaved("GET /a HTTP/1.1\nGET /b HTTP/1.1\n")
}

func TestASocketTakesItsTokenOnTheFirstLine(t *testing.T) {
	r := newRig(t, "at-least-once", `use: socket, with: {listen: ${port}, token: "${env:TOKEN}"}`, saveToFile)
	run := r.listen()
	r.sendAndClose(token + "x\nforged\n")
	run.WaitForOutput("not the token")
	r.sendAndClose(token + "\r\na\n")
	r.awaitSaved(run, 1)
	if result := run.Interrupt().WantStatus(0); strings.Contains(result.Stderr, token) {
		t.Error("the token was logged")
	}
	r.wantSaved("a\n")
	r.Setenv("TOKEN", "")
	r.Run("run").WantStatus(1).WantStderr("token is empty")
}

func TestASocketConnectsAgainAfterAnOutage(t *testing.T) {
	r := newRig(t, "at-least-once", "use: socket, outputs: [line], with: {connect: ${port}, format: jsonl}", saveToFile)
	run := r.start()
	run.WaitForOutput("no connection to")
	for i, line := range []string{"a", "b"} {
		listener := r.serve()
		connection, err := listener.Accept()
		r.must(err)
		r.must(listener.Close())
		r.send(connection, `{"other":1,"line":"`+line+"\"}\n")
		r.must(connection.Close())
		r.awaitSaved(run, i+1)
	}
	run.Interrupt().WantStatus(0)
	if !slices.Equal(r.saved(), []string{"a", "b"}) {
		t.Errorf("got %q", r.saved())
	}
}
