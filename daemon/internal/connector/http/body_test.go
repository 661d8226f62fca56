package http

import (
	"errors"
	"strings"
	"sync/atomic"
	"testing"
)

func TestOnlySmallBodiesAreTakenWhileMemoryIsFull(t *testing.T) {
	var total atomic.Int64
	total.Store(heldBytes)
	for size, want := range map[int]error{smallBodyBytes: nil, 2 * smallBodyBytes: errMemory} {
		body := heldBody{total: &total}
		if err := body.fill(strings.NewReader(strings.Repeat("x", size))); !errors.Is(err, want) {
			t.Errorf("a body of %d bytes: got %v, want %v", size, err, want)
		}
		if body.release(); total.Load() != heldBytes {
			t.Errorf("%d bytes are still counted", total.Load()-heldBytes)
		}
	}
}
