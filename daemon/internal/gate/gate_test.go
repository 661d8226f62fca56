package gate

import (
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"rainband/tests/testkit"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func listen(t *testing.T, limit Limit) *Gate {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	g := New(listener, limit, slog.New(slog.DiscardHandler))
	t.Cleanup(func() { _ = g.Close() })
	return g
}

func dial(t *testing.T, g *Gate) net.Conn {
	t.Helper()
	client, err := new(net.Dialer).DialContext(t.Context(), "tcp", g.Addr().String())
	must(t, err)
	must(t, client.SetDeadline(time.Now().Add(testkit.Patience)))
	t.Cleanup(func() { _ = client.Close() })
	return client
}

func connect(t *testing.T, g *Gate) (client, server net.Conn) {
	t.Helper()
	client = dial(t, g)
	server, err := g.Accept()
	must(t, err)
	t.Cleanup(func() { _ = server.Close() })
	return client, server
}

func TestTheOldestStrangerMakesRoomAndIsTold(t *testing.T) {
	g := listen(t, Members)
	g.descriptors = 8 // room for two strangers
	_, member := connect(t, g)
	must(t, Admit(member))
	oldest, _ := connect(t, g)
	_, younger := connect(t, g)
	_, newcomer := connect(t, g)
	if _, err := oldest.Read(make([]byte, 1)); err == nil || !strings.Contains(err.Error(), "reset") {
		t.Errorf("the oldest stranger got %v, want a reset", err)
	}
	for _, kept := range []net.Conn{member, younger, newcomer} {
		_, err := kept.Write([]byte("still open"))
		must(t, err)
	}
}

func TestARefusalNamesWhatToRaise(t *testing.T) {
	for want, descriptors := range map[string]int{"limit of 5 connections; raise the setting": 1000, "limit of 4 connections; raise the limit on open files": 8} {
		g := listen(t, Limit{Connections: 5, Setting: "the setting"})
		g.descriptors = descriptors
		_, first := connect(t, g)
		err := Admit(first)
		var last net.Conn
		for tries := 0; err == nil && tries < 5; tries++ {
			_, last = connect(t, g)
			err = Admit(last)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Fatalf("got %v, want %q", err, want)
		}
		must(t, first.Close())
		must(t, Admit(last))
		must(t, g.Close())
	}
}

func TestAClientThatTakesNoAnswerLosesItsPlace(t *testing.T) {
	g := listen(t, Limit{Connections: 1})
	server := NewServer(Admitted(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		block := make([]byte, 1<<20)
		for err := error(nil); err == nil && r.URL.Path == "/endless"; {
			_, err = w.Write(block)
		}
	})), slog.New(slog.DiscardHandler))
	go func() { _ = server.Serve(g) }()
	defer func() { _ = server.Close() }()
	status := func(path string) string {
		client := dial(t, g)
		_, err := io.WriteString(client, "GET "+path+" HTTP/1.1\r\nHost: localhost\r\n\r\n")
		must(t, err)
		start := make([]byte, len("HTTP/1.1 200"))
		_, err = io.ReadFull(client, start)
		must(t, err)
		return string(start)
	}
	if got := status("/endless"); got != "HTTP/1.1 200" {
		t.Fatal(got)
	}
	testkit.WaitFor(t, "a place", func() bool { return status("/") == "HTTP/1.1 200" })
}
