package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"rainband/daemon/internal/worker"
)

// What daemons serve each other, over HTTPS with mutual TLS. A failure has a status other than 200,
// and its reason as plain text.
const (
	// BundlesPath, followed by a hash, gets a bundle from a Nimbus.
	BundlesPath = "/v1/bundles/"

	// ReportsPath?topology=ID gets from a supervisor a JSON array with a [Report] for each of its
	// workers in that topology. It answers within about two seconds, even if a worker is frozen.
	ReportsPath = "/v1/reports"

	// LogsPath?topology=ID&tail=N&follow=true&component=C&since=T gets from a supervisor one [LogLine] a
	// line, from every worker that the topology has had there. It sends the last N lines, oldest first,
	// or all if N is negative. With follow, it then sends new lines, those of later workers too, until
	// the client leaves. The optional component, and since (RFC 3339 with nanoseconds, exclusive), filter
	// the lines before they are counted. Headers are flushed at once, and an unknown topology has no lines.
	LogsPath = "/v1/logs"
)

// MaxRequestBytes limits the JSON of a request to a Nimbus or a supervisor.
const MaxRequestBytes = 16 << 20

// Report is a worker's state, taken after the request for it arrived.
type Report struct {
	Worker  string    `json:"worker"`
	PID     int       `json:"pid,omitempty"`
	Started time.Time `json:"started,omitzero"`
	// DataDir is the value of DataDirVariable.
	DataDir string `json:"data_dir,omitempty"`
	// Status is nil if the process is not running or did not answer.
	Status *worker.Status `json:"status,omitempty"`
}

// LogLine is one entry of a worker's log. Component is empty for the worker's own entries.
type LogLine struct {
	Time      time.Time `json:"time"`
	Level     string    `json:"level"`
	Host      string    `json:"host"`
	Port      int       `json:"port"`
	Component string    `json:"component,omitempty"`
	Task      int       `json:"task,omitempty"`
	// Message is the entry's text, followed by its other attributes.
	Message string `json:"message"`
}

// Fetch makes a GET request to a daemon, and returns the body of a successful answer.
func Fetch(ctx context.Context, client *http.Client, address, target string) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "https://"+address+target, http.NoBody)
	if err != nil {
		return nil, err
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s", address, Reason(response))
	}
	return response.Body, nil
}

// AnswerError is a daemon's own reason for failing a call.
type AnswerError string

func (e AnswerError) Error() string { return string(e) }

// Post sends a daemon a value as JSON, and returns a successful answer.
func Post(ctx context.Context, client *http.Client, address, target string, value any) (*http.Response, error) {
	var body bytes.Buffer
	if err := EncodeJSON(&body, value); err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "https://"+address+target, &body)
	if err != nil {
		return nil, err
	}
	response, err := client.Do(request)
	if err == nil && response.StatusCode != http.StatusOK {
		return nil, AnswerError(Reason(response))
	}
	return response, err
}

// EncodeJSON leaves the spelling of tuples as it is.
func EncodeJSON(to io.Writer, value any) error {
	encoder := json.NewEncoder(to)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// Reason reads and closes the body of a failed answer.
func Reason(response *http.Response) string {
	text, err := io.ReadAll(io.LimitReader(response.Body, 8*MaxErrorBytes))
	if errors.Join(err, response.Body.Close()) != nil || len(text) == 0 {
		return response.Status
	}
	return strings.TrimSpace(string(text))
}

// FetchBundle gets a bundle from any live Nimbus that has it. keep is given each Nimbus's copy in
// turn until it returns nil, and must check the hash. If no Nimbus offers a copy, the error matches
// [ErrUnavailable]: that is no fault of the topology, and may pass.
func FetchBundle(ctx context.Context, store Store, client *http.Client, hash string, keep func(io.Reader) error) error {
	nimbuses, err := Nimbuses.All(ctx, store)
	if err != nil {
		return fmt.Errorf("cannot fetch bundle %.12s: %w", hash, err)
	}
	failure := error(notOfferedError{errors.New("no Nimbus is running")})
	for _, nimbus := range nimbuses {
		body, err := Fetch(ctx, client, nimbus.Address, BundlesPath+hash)
		if err == nil {
			if failure = errors.Join(keep(body), body.Close()); failure == nil {
				return nil
			}
		} else if errors.Is(failure, ErrUnavailable) {
			failure = notOfferedError{err}
		}
	}
	return fmt.Errorf("cannot fetch bundle %.12s: %w", hash, failure)
}

type notOfferedError struct{ error }

func (notOfferedError) Is(target error) bool { return target == ErrUnavailable }
