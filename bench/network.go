package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"rainband/tests/testkit"
)

const (
	postClients  = 8
	linesPerPost = 100
)

func benchNetwork(b *bench) {
	b.againstBareLoop("the `socket` spout", b.socketOnRainband, b.bareSocket)
	b.againstBareLoop("the `http` spout", b.postsOnRainband, b.barePosts)
	b.againstBareLoop("the `http` bolt", b.requestsOnRainband, b.bareRequests)
	b.againstBareLoop("the `sse` bolt", b.eventsOnRainband, b.bareEvents)
}

// listening starts a topology in which PORT stands for a free port, and returns its address.
func listening(t *trial, spout, bolt string) (p *testkit.Project, run *testkit.Process, address string) {
	address = fmt.Sprint("127.0.0.1:", testkit.FreePort(t))
	p = pairProject(t, strings.Replace(spout, "PORT", address, 1), strings.Replace(bolt, "PORT", address, 1))
	run = p.Start("run")
	run.WaitForOutput("listening on")
	return p, run, address
}

// sendAll returns once the peer has read everything, and closed its end.
func sendAll(t *trial, address string, text []byte) {
	connection, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
	t.check(err)
	_, err = connection.Write(text)
	stream, _ := connection.(*net.TCPConn)
	t.check(errors.Join(err, stream.CloseWrite()))
	_, err = io.Copy(io.Discard, connection)
	t.check(errors.Join(err, connection.Close()))
}

func (b *bench) socketOnRainband(t *trial) []float64 {
	in := b.corpus.input(t, 3*b.words)
	p, run, address := listening(t, `use: socket, with: {listen: "PORT"}`, saveToFile)
	run.WaitFor("the bolt to open its file", func() bool { _, err := os.Stat(p.Path("out.jsonl")); return err == nil })
	text, began := in.text(t), time.Now()
	sendAll(t, address, text)
	var output []byte
	saved, err := os.Open(p.Path("out.jsonl"))
	t.check(err)
	for lines, block := 0, make([]byte, 1<<20); lines < in.lines && !run.Exited(); {
		count, _ := saved.Read(block)
		if lines, output = lines+bytes.Count(block[:count], []byte("\n")), append(output, block[:count]...); count == 0 {
			time.Sleep(time.Millisecond)
		}
	}
	elapsed := time.Since(began)
	t.check(saved.Close())
	return in.rateOf(t, string(output), elapsed)
}

func (b *bench) bareSocket(t *trial) []float64 {
	p, in := testkit.NewProject(t, nil), b.corpus.input(t, 3*b.words)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	t.check(err)
	result := make(chan error, 1)
	go func() {
		connection, err := listener.Accept()
		if err == nil {
			err = errors.Join(saveRecords(p.Path("out.jsonl"), connection, readText), connection.Close())
		}
		result <- errors.Join(err, listener.Close())
	}()
	text, began := in.text(t), time.Now()
	sendAll(t, listener.Addr().String(), text)
	t.check(<-result)
	elapsed := time.Since(began)
	return in.rateOf(t, p.Read("out.jsonl"), elapsed)
}

func post(t *trial, client *http.Client, url string, body []byte) error {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, response.Body)
	switch err = errors.Join(err, response.Body.Close()); {
	case err != nil || response.StatusCode == http.StatusOK:
		return err
	case response.StatusCode == http.StatusTooManyRequests: // The spout has waited for room, and taken nothing.
		return post(t, client, url, body)
	}
	return errors.New(response.Status)
}

func postAll(t *trial, url string, in *input) time.Duration {
	bodies := make(chan []byte, in.lines)
	for lines := range slices.Chunk(slices.Collect(bytes.Lines(in.text(t))), linesPerPost) {
		bodies <- bytes.Join(lines, nil)
	}
	close(bodies)
	began, faults := time.Now(), make([]error, postClients)
	var clients sync.WaitGroup
	for i := range faults {
		clients.Go(func() {
			client := &http.Client{Transport: &http.Transport{}}
			defer client.CloseIdleConnections()
			for body := range bodies {
				if faults[i] = post(t, client, url, body); faults[i] != nil {
					return
				}
			}
		})
	}
	clients.Wait()
	t.check(errors.Join(faults...))
	return time.Since(began)
}

func (b *bench) postsOnRainband(t *trial) []float64 {
	in := b.corpus.input(t, b.words)
	p, run, address := listening(t, `use: http, with: {listen: "PORT"}`, saveToFile)
	elapsed := postAll(t, "http://"+address, in)
	stopping := time.Now()
	run.Interrupt().WantStatus(0)
	elapsed += time.Since(stopping)
	return in.rateOf(t, p.Read("out.jsonl"), elapsed)
}

func (b *bench) barePosts(t *trial) []float64 {
	p, in := testkit.NewProject(t, nil), b.corpus.input(t, b.words)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := saveRecords(p.Path("out.jsonl"), r.Body, readText); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	}))
	defer server.Close()
	elapsed := postAll(t, server.URL, in)
	return in.rateOf(t, p.Read("out.jsonl"), elapsed)
}

// receiveRequests times send from its first request to its last.
func (b *bench) receiveRequests(t *trial, send func(url string, in *input)) []float64 {
	var mutex sync.Mutex
	var bodies bytes.Buffer
	var first, last time.Time
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		mutex.Lock()
		defer mutex.Unlock()
		if last = time.Now(); first.IsZero() {
			first = last
		}
		_, _ = bodies.ReadFrom(r.Body) // a short body fails the comparison
	}))
	defer server.Close()
	in := b.corpus.input(t, b.words/20)
	send(server.URL, in)
	mutex.Lock()
	defer mutex.Unlock()
	return in.rateOf(t, bodies.String(), last.Sub(first))
}

func (b *bench) requestsOnRainband(t *trial) []float64 {
	return b.receiveRequests(t, func(url string, in *input) {
		pairProject(t, fmt.Sprintf("use: file, with: {path: %q}", in.path), fmt.Sprintf("use: http, with: {url: %q}", url)).MustRun("run")
	})
}

func (b *bench) bareRequests(t *trial) []float64 {
	return b.receiveRequests(t, func(url string, in *input) {
		p := testkit.NewProject(t, nil)
		program := compiled(t, p, testkit.Path("bench", "components", "post", "post.go"))
		p.Stdin = bytes.NewReader(in.text(t))
		p.RunProgram(p.Path(program), url).WantStatus(0)
	})
}

// receiveEvents subscribes, calls begin, and reads until every line has arrived or been reported missed.
func receiveEvents(t *trial, url string, in *input, begin func()) []float64 {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url+"/events", nil)
	t.check(err)
	response, err := http.DefaultClient.Do(request)
	t.check(err)
	defer func() { _ = response.Body.Close() }()
	begin()
	var began time.Time
	got, missed, scanner := 0, 0, bufio.NewScanner(response.Body)
	for scanner.Buffer(make([]byte, 64<<10), 64<<20); got+missed < in.lines && scanner.Scan(); {
		if data, isData := bytes.CutPrefix(scanner.Bytes(), []byte("data: ")); isData && data[0] != '{' {
			gap, _ := strconv.Atoi(string(data))
			missed += gap
		} else if isData {
			if got++; got == 1 {
				began = time.Now()
			}
		}
	}
	if got+missed != in.lines {
		t.Fatalf("%d events arrived and %d were missed, of %d: %v", got, missed, in.lines, scanner.Err())
	}
	return []float64{float64(got) / time.Since(began).Seconds()}
}

func (b *bench) eventsOnRainband(t *trial) []float64 {
	in := b.corpus.input(t, 3*b.words)
	p, _, address := listening(t, "use: file, with: {path: in, follow: true}", `use: sse, with: {listen: "PORT"}`)
	return receiveEvents(t, "http://"+address, in, func() { t.check(os.Symlink(in.path, p.Path("in"))) })
}

func (b *bench) bareEvents(t *trial) []float64 {
	in := b.corpus.input(t, 3*b.words)
	text := in.text(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		buffered, number := bufio.NewWriterSize(w, 64<<10), int64(0)
		encoder := json.NewEncoder(buffered)
		_ = readText(bytes.NewReader(text), func(line string) { // the client notices any fault
			number++
			_, _ = buffered.Write(append(strconv.AppendInt(append(buffered.AvailableBuffer(), "id: "...), number, 10), "\ndata: "...))
			_, _ = encoder.Encode(lineRecord{line}), buffered.WriteByte('\n')
		})
		_ = buffered.Flush()
	}))
	defer server.Close()
	return receiveEvents(t, server.URL, in, func() {})
}
