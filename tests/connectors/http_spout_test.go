package connectors

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func plainClient() *http.Client { return &http.Client{Transport: &http.Transport{}} }

func TestEveryRecordThatGot200IsWrittenOnceDespiteKills(t *testing.T) {
	r := newRig(t, "exactly-once", "use: http, with: {listen: ${port}}", saveToFile)
	var confirmed sync.Map
	var sent, answered atomic.Int64
	for round := range int64(4) {
		run := r.listen()
		var clients sync.WaitGroup
		for range 8 {
			clients.Go(func() {
				for client, status := plainClient(), -1; status != 0; {
					line := fmt.Sprint(sent.Add(1))
					if status = ask(client, r.request("POST", "/", line)).status; status == http.StatusOK {
						confirmed.Store(line, true)
						answered.Add(1)
					}
				}
			})
		}
		run.WaitFor("load", func() bool { return answered.Load() > 500*(round+1) })
		run.Kill()
		clients.Wait()
	}
	run := r.listen()
	r.wantAnswer(r.post("last"), 200, `"accepted":1`)
	run.Interrupt().WantStatus(0)
	counts := map[string]int{}
	for _, line := range r.saved() {
		if counts[line]++; counts[line] > 1 {
			t.Fatalf("%s was written twice", line)
		}
	}
	confirmed.Store("last", true)
	for line := range confirmed.Range {
		if counts[fmt.Sprint(line)] == 0 {
			t.Fatalf("%s got 200, and was lost", line)
		}
	}
}

func TestAFullTopologyAnswers429AndAStopLosesNothing(t *testing.T) {
	r := newRig(t, "at-least-once", "use: http, config: {topology.max.spout.pending: 2}, with: {listen: ${port}}",
		`outputs: [line], timeout: 5m, pipe: "until [ -e go ]; do sleep 0.05; done; tee -a got.txt"`)
	run := r.Start("run")
	run.WaitForOutput("listening on")
	r.wantAnswer(r.post(numbered(1, 50)), 200, `"accepted":50`)
	refused := ask(r.client, r.request("POST", "/", "refused"))
	if r.wantAnswer(refused, 429, "try again"); refused.header.Get("Retry-After") == "" {
		t.Error("no Retry-After")
	}
	r.Write("go", "")
	run.Interrupt().WantStatus(0)
	if got := r.Read("got.txt"); got != numbered(1, 50) {
		t.Errorf("got %q", got)
	}
}

func TestBodies(t *testing.T) {
	r := newRig(t, "at-least-once", "use: http, outputs: [line], with: {listen: ${port}, format: jsonl, max_body_bytes: 100}", saveToFile)
	run := r.listen()
	r.wantAnswer(r.post("{\n  \"line\": \"a\",\n  \"n\": [\n1]}"), 200, `"accepted":1`)
	r.wantAnswer(r.post(`[{"line":"b"}, {"line":"c"}]`), 200, `"accepted":2`)
	r.wantAnswer(r.post(`{"line":"d"}`+"\r\n\n{oops\n"+`{"line":"e"}`), 200, `"accepted":2,"rejected":1`)
	r.wantAnswer(r.post(zip(`{"line":"f"}`), "Content-Encoding", "gzip"), 200, `"accepted":1`)
	r.wantAnswer(r.post(`{"lime":1}`), 422, "no key")
	r.wantAnswer(r.post("[]"), 200, `"accepted":0,"rejected":0`)
	r.wantAnswer(r.post(strings.Repeat("1\n", 51)), 413, "max_body_bytes")
	r.wantAnswer(r.post(zip(strings.Repeat("1\n", 5000)), "Content-Encoding", "gzip"), 413, "max_body_bytes")
	r.wantAnswer(r.post("not gzip", "Content-Encoding", "gzip"), 400, "cannot read")
	r.wantAnswer(r.post("1", "Content-Encoding", "br"), 415, "gzip")
	r.wantAnswer(ask(plainClient(), r.request("GET", "/", "")), 405, "POST")
	run.Interrupt().WantStatus(3)
	r.wantSaved("a\nb\nc\nd\ne\nf\n")
	r.wantDead(":3: it is not one whole JSON value", `:1: the object has no key "line"`)
}

func TestAWebPageCannotPostToLoopback(t *testing.T) {
	r := newRig(t, "at-least-once", "use: http, with: {listen: ${port}}", saveToFile)
	run := r.listen()
	for _, headers := range [][]string{
		{"Origin", "https://page.example"}, {"Origin", "null"}, {"Origin", "http://127.0.0.1:1"},
		{"Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "document"}, {"Host", fmt.Sprint("rebound.example:", r.port)},
	} {
		r.wantAnswer(r.post("forged", headers...), 403, "")
	}
	r.wantAnswer(r.post("a", "Host", "localhost", "Sec-Fetch-Mode", "cors"), 200, "")
	run.Interrupt().WantStatus(0)
	r.wantSaved("a\n")
}

func TestATokenOverTLS(t *testing.T) {
	r := newRig(t, "at-least-once", `use: http, with: {listen: ${port}, token: "${env:TOKEN}", tls_cert: cert, tls_key: key}`, saveToFile)
	lender := httptest.NewTLSServer(http.NotFoundHandler()) // of a certificate, and of a client that trusts it
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	r.must(err)
	r.Write("key", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	r.Write("cert", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw})))
	run := r.listen()
	post := func(path, body string, headers ...string) answer {
		return r.untilHeard(func() answer {
			request := r.request("POST", path, body, headers...)
			request.URL.Scheme = "https"
			return ask(lender.Client(), request)
		})
	}
	r.wantAnswer(post("/", "forged"), 401, "token")
	r.wantAnswer(post("/", "forged", "Authorization", "Bearer "+token[1:]), 401, "token")
	r.wantAnswer(post("/", "a", "Authorization", "Bearer "+token, "Host", "proxy.example"), 200, "")
	r.wantAnswer(post("/hook?token="+token, "b"), 200, "")
	run.Interrupt().WantStatus(0)
	r.wantSaved("a\nb\n")
}
