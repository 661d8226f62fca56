package testkit

import (
	"testing"
	"time"
)

// Patience bounds every wait. It only turns a hang into a failure, so it is long enough for a heavily loaded machine.
const Patience = 2 * time.Minute

// WaitFor polls a condition until it holds. what completes the sentence "waiting for …".
func WaitFor(tb testing.TB, what string, condition func() bool) {
	tb.Helper()
	deadline := time.Now().Add(Patience)
	for pause := 2 * time.Millisecond; !condition(); pause = min(2*pause, 100*time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatalf("gave up waiting for %s after %s", what, Patience)
		}
		time.Sleep(pause)
	}
}
