package connectors

import (
	"bufio"
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"
)

// eventStream is a client of /events.
type eventStream struct {
	*rig
	lines  *bufio.Scanner
	lastID string
}

func (r *rig) subscribe(headers ...string) *eventStream {
	response, err := plainClient().Do(r.request("GET", "/events", "", headers...))
	r.must(err)
	r.t.Cleanup(func() { _ = response.Body.Close() })
	if response.StatusCode != http.StatusOK {
		r.t.Fatalf("got %s", response.Status)
	}
	return &eventStream{rig: r, lines: bufio.NewScanner(response.Body)}
}

func (s *eventStream) next() (event, data string) {
	for s.lines.Scan() {
		switch name, value, _ := strings.Cut(s.lines.Text(), ": "); name {
		case "id":
			s.lastID = value
		case "event":
			event = value
		case "data":
			return event, value
		}
	}
	s.t.Fatalf("the stream ended: %v", s.lines.Err())
	return "", ""
}

func (s *eventStream) want(lines ...string) {
	s.t.Helper()
	for _, line := range lines {
		if _, data := s.next(); data != `{"line":"`+line+`"}` {
			s.t.Fatalf("got %s, want %s", data, line)
		}
	}
}

const followFile = "use: file, with: {path: in.txt, follow: true}"

func TestClientsGetHistoryLiveEventsAndWhatTheyMissedWhileAway(t *testing.T) {
	r := newRig(t, "at-least-once", followFile, "use: sse, with: {listen: ${port}, history: 2, page: page.html}")
	r.Write("page.html", "<h1>Mine</h1>")
	run := r.listen()
	first := r.subscribe()
	r.add("in.txt", "a\n")
	first.want("a")
	afterA := first.lastID
	r.add("in.txt", "b\nc\nd\n")
	first.want("b", "c", "d")
	r.subscribe().want("c", "d")
	r.subscribe("Last-Event-ID", afterA).want("b", "c", "d")
	r.subscribe("Last-Event-ID", "earlier-0").want("c", "d")
	r.wantAnswer(ask(plainClient(), r.request("GET", "/", "")), 200, "<h1>Mine</h1>")
	r.wantAnswer(ask(plainClient(), r.request("GET", "/topology.yaml", "")), 404, "")
	run.Interrupt().WantStatus(0)
}

func TestAStalledClientHoldsNothingUpAndIsToldWhatItMissed(t *testing.T) {
	r := newRig(t, "at-least-once", followFile, "use: sse, with: {listen: ${port}}")
	r.Write("topology.yaml", strings.Replace(r.Read("topology.yaml"), "bolts:\n", "bolts:\n  save: {inputs: [in], "+saveToFile+"}\n", 1))
	const count, width = 50_000, 1000
	run := r.listen()
	stalled := r.subscribe()
	r.add("in.txt", strings.Repeat(strings.Repeat("x", width)+"\n", count))
	run.WaitFor("all the output", func() bool {
		info, err := os.Stat(r.Path("out.jsonl"))
		return err == nil && info.Size() == int64(count*(width+len(`{"line":""}`+"\n")))
	})
	got, missed := 0, 0
	for got+missed < count {
		if event, data := stalled.next(); event == "missed" {
			gap, err := strconv.Atoi(data)
			r.must(err)
			missed += gap
		} else {
			got++
		}
	}
	if got+missed != count || missed == 0 {
		t.Errorf("it got %d events and missed %d, of %d", got, missed, count)
	}
	run.Interrupt().WantStatus(0)
}

func TestOnlyInvitedPagesReadTheEvents(t *testing.T) {
	const invited = "http://localhost:5173"
	r := newRig(t, "at-least-once", followFile, "use: sse, with: {listen: ${port}, origins: '"+invited+"'}")
	run := r.listen()
	head := func(path string, headers ...string) answer {
		return ask(plainClient(), r.request("HEAD", path, "", headers...))
	}
	r.wantAnswer(head("/events", "Origin", "https://page.example"), 403, "")
	r.wantAnswer(head("/events", "Host", "rebound.example"), 403, "")
	if got := head("/events", "Origin", invited); got.status != 200 || got.header.Get("Access-Control-Allow-Origin") != invited {
		t.Errorf("got %v", got)
	}
	link := r.request("GET", "/", "", "Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "document")
	r.wantAnswer(ask(plainClient(), link), 200, "EventSource")
	r.subscribe("Origin", "http://"+r.address(), "Sec-Fetch-Site", "same-origin")
	run.Interrupt().WantStatus(0)
}
