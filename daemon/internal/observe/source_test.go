package observe

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"rainband/daemon/internal/nimbus/api"
	"rainband/daemon/internal/store"
	"rainband/multilang/protocol"
)

// brokenSaved loses its connection between two entries.
type brokenSaved struct{ Saved }

func (brokenSaved) State(context.Context, string, store.StateQuery) (io.ReadCloser, error) {
	return io.NopCloser(io.MultiReader(strings.NewReader(`{"key":1,"value":2}`+"\n"), iotest.ErrReader(io.ErrUnexpectedEOF))), nil
}

func TestStateThatIsCutShortIsAnError(t *testing.T) {
	controls := savedControls{func(string) (Saved, error) { return brokenSaved{}, nil }}
	if entries, err := controls.State(t.Context(), "job", "count", "", 10); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v, %v", entries, err)
	}
}

type emptyBackend struct{ Backend }

func (emptyBackend) Daemons(context.Context) (api.Cluster, error) { return api.Cluster{}, nil }
func (emptyBackend) List(context.Context) ([]api.Summary, error)  { return nil, nil }

func TestTheOverviewGivesTheRelease(t *testing.T) {
	if overview, err := New(t.Context(), emptyBackend{}).Overview(t.Context()); err != nil || overview.Version != protocol.Release {
		t.Errorf("got %q, %v", overview.Version, err)
	}
}
