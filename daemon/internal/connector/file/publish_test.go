package file

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

func mustPublish(t *testing.T, path, writer string, sequence uint64, text string) {
	t.Helper()
	if err := publish(path, writer, sequence, []byte(text), nil); err != nil {
		t.Error(err)
	}
}

func sortedLines(text string) []string { return slices.Sorted(strings.Lines(text)) }

func TestAPublicationCutShortAtAnyByteIsCompletedOnce(t *testing.T) {
	const own = `{"a":1}` + "\n" + `{"a":1}` + "\n" + `{"b":2}` + "\n"
	// The other writer's lines are the same, so only the ledger can tell whose they are.
	for _, other := range []string{"", own} {
		for cut := range len(own) + 1 {
			path := filepath.Join(t.TempDir(), "out")
			if err := os.WriteFile(path, []byte(own[:cut]), 0o600); err != nil {
				t.Fatal(err)
			}
			record, err := readLedger(path)
			if err == nil {
				err = record.save(progress{"own", 7, &attempt{End: int64(len(own))}})
			}
			if err != nil {
				t.Fatal(err)
			}
			if other != "" {
				mustPublish(t, path, "other", 7, other)
			}
			mustPublish(t, path, "own", 7, own)
			mustPublish(t, path, "own", 7, own)
			got, _ := os.ReadFile(path)
			visible := own[:strings.LastIndexByte(own[:cut], '\n')+1]
			if !slices.Equal(sortedLines(string(got)), sortedLines(own+other)) || !strings.HasPrefix(string(got), visible) {
				t.Errorf("cut at %d, with %d bytes of another writer: got %q", cut, len(other), got)
			}
		}
	}
}

func TestRacingAndStaleWorkersPublishOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	var workers sync.WaitGroup
	for _, writer := range []string{"a", "a", "a", "b", "b"} {
		workers.Go(func() {
			for sequence := range uint64(5) {
				mustPublish(t, path, writer, 2*sequence, writer+"\n")
			}
		})
	}
	workers.Wait()
	mustPublish(t, path, "a", 2, "a\n")
	if got, _ := os.ReadFile(path); !slices.Equal(sortedLines(string(got)), sortedLines(strings.Repeat("a\nb\n", 5))) {
		t.Errorf("got %q", got)
	}
}
