package testkit

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"
)

// AwaitStatus returns the first answer of `status --json` about a topology that satisfies a condition.
// It waits through a time in which no Nimbus answers.
func AwaitStatus[T any](p *Project, topology, what string, condition func(T) bool) (latest T) {
	p.tb.Helper()
	WaitFor(p.tb, what, func() bool {
		latest = *new(T)
		return json.Unmarshal([]byte(p.Run("status", topology, "--json").Stdout), &latest) == nil && condition(latest)
	})
	return latest
}

// Request calls a daemon's web server with a bearer token, and leaves no connection open.
func Request(tb testing.TB, method, url, token, body string) (status int, answer string) {
	tb.Helper()
	request, err := http.NewRequestWithContext(tb.Context(), method, url, strings.NewReader(body))
	Must(tb, err)
	request.Close = true
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	Must(tb, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	Must(tb, err)
	return response.StatusCode, string(text)
}

// ExplainFailure has a topology's status and logs shown if the test fails. Call it once the cluster has started.
func (p *Project) ExplainFailure(topology string) {
	p.tb.Cleanup(func() {
		if p.tb.Failed() {
			p.tb.Log(p.Run("status", topology).Stdout, p.Run("logs", topology).Stdout)
		}
	})
}
