package http

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"rainband/daemon/internal/connector"
	"rainband/daemon/internal/connector/listen"
	"rainband/multilang/component"
	"rainband/shell-adapters/columns"
	"rainband/shell-adapters/lines"
	"rainband/shell-adapters/spool"
)

const (
	// heldBytes bounds the bodies that are in memory at once.
	heldBytes = 128 << 20
	// patience is how long a request waits for the topology to have room.
	patience = time.Second
)

type spout struct {
	spool.Feed
	with component.Options
}

func (s *spout) Open(ctx context.Context, task *component.Task, out component.SpoutOutput) (component.SpoutTraits, error) {
	return s.Begin(ctx, task, out, spool.Source{Start: func() (spool.Run, error) {
		port, err := listen.Open(ctx, task, s.with)
		return func(ctx context.Context, arrivals chan<- spool.Arrival) error {
			in := &intake{task: task, with: s.with, arrivals: arrivals}
			defer in.close()
			return port.Serve(ctx, task.Log, nil, in)
		}, err
	}})
}

// refusal is an answer that takes no record.
type refusal struct {
	status int
	why    string
}

var (
	busy     = &refusal{http.StatusTooManyRequests, "the topology is full or paused; try again"}
	stopping = &refusal{http.StatusServiceUnavailable, "the topology is stopping; try again"}
)

// receipt is the answer to a request whose records are on disk.
type receipt struct {
	Accepted int    `json:"accepted"`
	Rejected int    `json:"rejected"`
	Error    string `json:"error,omitempty"`
}

// intake turns requests into arrivals.
type intake struct {
	task     *component.Task
	with     component.Options
	arrivals chan<- spool.Arrival
	held     atomic.Int64
	// sending is read-locked around each send, since arrivals is closed once the server has stopped.
	sending sync.RWMutex
}

// close waits for sends. Any later one sees that its context has ended.
func (in *intake) close() {
	in.sending.Lock()
	defer in.sending.Unlock()
	in.arrivals = nil
}

func (in *intake) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	answer, refused := in.take(w, r)
	status := http.StatusOK
	if refused != nil {
		status, answer = refused.status, receipt{Error: refused.why}
	} else if answer.Accepted == 0 && answer.Rejected > 0 {
		status = http.StatusUnprocessableEntity
	}
	if status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "1")
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(answer) // a client that has gone will send its records again
}

func (in *intake) take(w http.ResponseWriter, r *http.Request) (answer receipt, _ *refusal) {
	if r.Method != http.MethodPost && r.Method != http.MethodPut {
		w.Header().Set("Allow", "POST, PUT")
		return answer, &refusal{http.StatusMethodNotAllowed, "send records in the body of a POST"}
	}
	body := &heldBody{total: &in.held}
	defer body.release()
	if refused := in.read(w, r, body); refused != nil {
		return answer, refused
	}
	stored := make(chan error, 1)
	arrival := spool.Arrival{Stored: stored}
	if err := in.decode("request from "+r.RemoteAddr, body.data, &arrival); err != nil {
		return answer, &refusal{http.StatusBadRequest, err.Error()}
	}
	answer.Accepted = arrival.Tuples.Len()
	if answer.Rejected, answer.Error = arrival.Rejected(); answer.Accepted+answer.Rejected == 0 {
		return answer, nil
	}
	if refused := in.hand(r.Context(), arrival); refused != nil {
		return answer, refused
	}
	if err := <-stored; err != nil {
		return answer, &refusal{http.StatusServiceUnavailable, "the records could not be stored; try again"}
	}
	return answer, nil
}

func (in *intake) hand(ctx context.Context, arrival spool.Arrival) *refusal {
	in.sending.RLock()
	defer in.sending.RUnlock()
	select {
	case in.arrivals <- arrival:
		return nil
	case <-time.After(patience):
		return busy
	case <-ctx.Done():
		return stopping
	}
}

func (in *intake) read(w http.ResponseWriter, r *http.Request, into *heldBody) *refusal {
	limit := in.with.Int("max_body_bytes")
	body, err := http.MaxBytesReader(w, r.Body, limit), error(nil)
	switch coding := strings.ToLower(r.Header.Get("Content-Encoding")); {
	case r.ContentLength > limit:
		err = &http.MaxBytesError{Limit: limit}
	case coding == "gzip":
		body, err = gzip.NewReader(body)
		body = http.MaxBytesReader(w, body, limit)
	case coding != "" && coding != "identity":
		return &refusal{http.StatusUnsupportedMediaType, "the only Content-Encoding that it takes is gzip"}
	case strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/"):
		return &refusal{http.StatusUnsupportedMediaType, "send the records as the body itself, as curl --data-binary does, not in a form"}
	}
	if err == nil {
		err = into.fill(body)
	}
	switch _, tooLarge := errors.AsType[*http.MaxBytesError](err); {
	case err == nil:
		return nil
	case tooLarge:
		return &refusal{http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is over max_body_bytes, which is %d", limit)}
	case errors.Is(err, errMemory):
		return busy
	}
	return &refusal{http.StatusBadRequest, "cannot read the body: " + err.Error()}
}

// decode takes a body of lines or, for jsonl, one JSON object or a list of objects, however it is laid out.
func (in *intake) decode(name string, body []byte, into *spool.Arrival) error {
	decode, limit := connector.NewDecoder(in.task, in.with).Decode, in.task.MaxMessageBytes
	if in.with.Text("format") == columns.JSONL {
		if objects := splitDocument(body); objects != nil {
			for i, object := range objects {
				record := lines.Line{Text: object, Number: int64(i + 1)}
				if len(object) > limit {
					record.Flaw = fmt.Errorf("the object is over rainband.message.max.bytes, which is %d", limit)
				}
				into.Add(name, record, decode)
			}
			return nil
		}
	}
	for reader := lines.NewBytesReader(body, limit); ; {
		line, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		into.Add(name, line, decode)
	}
}

// splitDocument returns nil unless the body is one object, or a list that is empty or starts with one.
func splitDocument(body []byte) (objects []json.RawMessage) {
	body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\uFEFF")))
	if bytes.HasPrefix(body, []byte("{")) && json.Valid(body) {
		return []json.RawMessage{body}
	}
	if !bytes.HasPrefix(body, []byte("[")) || json.Unmarshal(body, &objects) != nil || len(objects) > 0 && objects[0][0] != '{' {
		return nil
	}
	return objects
}
