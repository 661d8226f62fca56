package main

import (
	"fmt"
	"io"
	"net/http"
	"time"

	"rainband/tests/testkit"
)

// The pause lets every process go back to sleep between calls, as on an idle machine.
const (
	drpcCalls = 500
	drpcPause = 3 * time.Millisecond
)

func benchDRPC(b *bench) {
	fineMilliseconds := unit{" ms", 2}
	figures := b.contest(fineMilliseconds, contestant{"GET through one Python bolt", 1, func(t *trial) []float64 {
		port := testkit.FreePort(t)
		process := t.project("drpc").Start("run", "-c", fmt.Sprint("drpc.http.port=", port))
		process.WaitFor("the function", func() bool { return shout(t, port, 0) == nil })
		samples := make([]float64, drpcCalls)
		for i := range samples {
			time.Sleep(drpcPause)
			began := time.Now()
			t.check(shout(t, port, i))
			samples[i] = millis(time.Since(began))
		}
		return samples
	}})
	b.report.atMost("A DRPC call", figures[0], 2)
}

func shout(t *trial, port, number int) error {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, fmt.Sprintf("http://127.0.0.1:%d/drpc/shout/call%d", port, number), http.NoBody)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	result, err := io.ReadAll(response.Body)
	if want := fmt.Sprint("CALL", number); err == nil && string(result) != want {
		return fmt.Errorf("the result is %q, not %q", result, want)
	}
	return err
}
