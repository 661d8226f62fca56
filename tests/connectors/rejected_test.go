package connectors

import (
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func TestARejectedRowIsDeadLetteredOnceThoughItsOutputIsPublishedTwice(t *testing.T) {
	r := newRig(t, "exactly-once", readFile+", batch: {max: 1}", `use: http, with: {url: "http://127.0.0.1:${port}/"}`)
	r.Write("topology.yaml", strings.Replace(r.Read("topology.yaml"), "interval.ms: 50", "interval.ms: 600000", 1)) // one output
	bad := "bad" + strings.Repeat(".", 300_000) + "\n"                                                              // so long that each is a batch of its own
	r.Write("in.txt", bad+bad+"last\n")
	var up, reached atomic.Bool
	server := &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		switch body, _ := io.ReadAll(request.Body); {
		case strings.Contains(string(body), "bad"):
			http.Error(w, "never", http.StatusBadRequest)
		case !up.Load():
			reached.Store(true)
			http.Error(w, "later", http.StatusServiceUnavailable)
		}
	})}
	listener := r.serve()
	go func() { _ = server.Serve(listener) }()
	defer func() { _ = server.Close() }()

	run := r.start()
	run.WaitFor("both refusals to be kept", func() bool { return reached.Load() && strings.Count(r.Read("dead.jsonl"), "\n") == 2 })
	run.Kill()
	up.Store(true)
	r.start().Wait().WantStatus(0)
	r.wantDead("never", "never")
}
