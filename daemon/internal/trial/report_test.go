package trial

import (
	"errors"
	"os"
	"strings"
	"testing"

	"rainband/multilang/sdk/transcript"
)

func TestAReportKeepsControlsOffTheTerminalAndNoticesAFailedWrite(t *testing.T) {
	closed, err := os.CreateTemp(t.TempDir(), "")
	if err := errors.Join(err, closed.Close()); err != nil {
		t.Fatal(err)
	}
	event := transcript.Event{Kind: transcript.Emit, Values: []byte("[\"\u009b2J\"]")}
	for _, asJSON := range []bool{false, true} {
		var out strings.Builder
		report := Report{Out: &out, JSON: asJSON, Counts: map[transcript.Kind]int{}}
		if report.Record(event); report.Err != nil || !strings.Contains(out.String(), `\u009b2J`) {
			t.Errorf("JSON %v: got %q, %v", asJSON, out.String(), report.Err)
		}
		report.Out = closed
		if report.Record(event); !errors.Is(report.Err, os.ErrClosed) {
			t.Errorf("JSON %v: a write to a closed file gave %v", asJSON, report.Err)
		}
	}
}
