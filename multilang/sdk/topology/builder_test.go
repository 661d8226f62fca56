package topology

import (
	"strings"
	"testing"
)

func TestAnIDUsedTwicePrintsNothing(t *testing.T) {
	b := New("t")
	b.SetSpout("a", Pipe("date"))
	b.SetBolt("a", Use("stdout"))
	var out strings.Builder
	if err := b.Write(&out); err == nil || !strings.Contains(err.Error(), `already has a component "a"`) || out.Len() > 0 {
		t.Errorf("got %q, %v", out.String(), err)
	}
}
