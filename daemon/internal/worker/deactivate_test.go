package worker_test

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"rainband/multilang/component"
)

// notingSpout emits nothing, and notes each call that differs from the one before.
type notingSpout struct {
	mu    sync.Mutex
	calls []string
}

func (s *notingSpout) note(call string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls = slices.Compact(append(s.calls, call))
}

func (s *notingSpout) Open(context.Context, *component.Task, component.SpoutOutput) (component.SpoutTraits, error) {
	s.note("open")
	return component.SpoutTraits{}, nil
}

func (s *notingSpout) SetActive(active bool) error {
	s.note(map[bool]string{true: "activate", false: "deactivate"}[active])
	return nil
}

func (s *notingSpout) Next(component.Request) (bool, error) { s.note("next"); return false, nil }
func (s *notingSpout) Close() error                         { s.note("close"); return nil }

func TestADeactivatedSpoutOutlastsItsTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		spout := &notingSpout{}
		m := meshPlan{
			topology: "spouts: {noting: {run: [noting], outputs: [n], timeout: 1s}}",
			builtins: []component.Builtin{{Name: "noting", NewSpout: func(component.Options) component.Spout { return spout }}},
			size:     1, home: func(int) int { return 0 },
		}.mesh(t)
		m.start()
		for _, active := range []bool{true, false, true} {
			m.workers[0].SetActive(active)
			time.Sleep(time.Minute) // on the bubble's clock
		}
		spout.mu.Lock()
		defer spout.mu.Unlock()
		if got := strings.Join(spout.calls, ","); got != "open,activate,next,deactivate,activate,next" {
			t.Errorf("the calls were %s", got)
		}
	})
}
