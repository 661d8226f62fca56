package workerproc

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"time"

	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/observe/vitals"
	"rainband/daemon/internal/worker"
)

// redialPause separates attempts to reach a worker that is starting or dying.
const redialPause = 10 * time.Millisecond

func (p *Process) call(ctx context.Context, method, path string, body []byte) (io.ReadCloser, error) {
	address, err := os.ReadFile(p.folder.path(addressFile))
	if err != nil {
		return nil, err
	}
	if len(address) == 0 {
		return nil, errors.New("the worker is not listening yet")
	}
	request, err := http.NewRequestWithContext(ctx, method, "https://"+string(address)+"/"+p.id+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	response, err := p.client.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		return nil, errors.New(cluster.Reason(response))
	}
	return response.Body, nil
}

// Status returns a fresh snapshot, or nil if the worker has none yet or does not answer.
func (p *Process) Status(ctx context.Context) *worker.Status {
	return ask[worker.Status](ctx, p, statusPath)
}

// Vitals returns what the process uses, or nil if it does not answer.
func (p *Process) Vitals(ctx context.Context) *vitals.Vitals {
	return ask[vitals.Vitals](ctx, p, vitalsPath)
}

func ask[T any](ctx context.Context, p *Process, path string) (answer *T) {
	body, err := p.call(ctx, http.MethodGet, path, nil)
	if err != nil {
		return nil
	}
	text, err := io.ReadAll(body)
	if errors.Join(err, body.Close(), json.Unmarshal(text, &answer)) != nil {
		return nil
	}
	return answer
}

// listen reports the worker's news for as long as one connection lasts.
func (p *Process) listen(ctx context.Context, report func(*worker.Status)) {
	body, err := p.call(ctx, http.MethodGet, watchPath, nil)
	if err != nil {
		return
	}
	defer func() { _ = body.Close() }()
	for decoder := json.NewDecoder(body); ; {
		var status *worker.Status
		if decoder.Decode(&status) != nil {
			return
		}
		if p.heard.Add(1); status != nil {
			report(status)
		}
	}
}

// sendAssignments sends one at a time, and never gives up on a call, so that none can arrive after a newer one.
func (p *Process) sendAssignments(ctx context.Context) {
	var unsent *cluster.Assignment
	for {
		var retry <-chan time.Time
		if unsent != nil && p.send(ctx, unsent) != nil {
			retry = time.After(redialPause)
		}
		select {
		case <-ctx.Done():
			return
		case <-retry:
		case unsent = <-p.assignments:
		}
	}
}

func (p *Process) send(ctx context.Context, assignment *cluster.Assignment) error {
	text, err := json.Marshal(assignment)
	if err != nil {
		return err
	}
	body, err := p.call(ctx, http.MethodPut, assignmentPath, text)
	if err != nil {
		return err
	}
	return body.Close()
}
