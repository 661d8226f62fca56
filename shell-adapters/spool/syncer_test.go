package spool

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"rainband/multilang/component"
)

// spoolOne returns a spool that has been given a record with no demand to sync it.
func spoolOne(t *testing.T, sync func(*os.File) error) *spool {
	t.Helper()
	s, err := openSpool(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	s.later.sync = sync
	var tuples component.Tuples
	tuples.AppendValues([]byte("1"))
	if err := s.add([]frame{{kind: tuplesFrame, tuples: tuples}}, false); err != nil {
		t.Fatal(err)
	}
	return s
}

func TestWhatNobodyWaitsForIsStillSynced(t *testing.T) {
	synced := make(chan string, 2)
	s := spoolOne(t, func(file *os.File) error { synced <- file.Name(); return nil })
	if segment, folder := <-synced, <-synced; segment != s.path(s.segments[0]) || folder != s.folder.Name() {
		t.Errorf("it synced %s and %s", segment, folder)
	}
	if err := s.close(); err != nil {
		t.Error(err)
	}
}

func TestAFailedSyncIsReported(t *testing.T) {
	s := spoolOne(t, func(*os.File) error { return syscall.EIO })
	if err := s.close(); err == nil || !strings.Contains(err.Error(), syscall.EIO.Error()) {
		t.Errorf("closing gave %v", err)
	}
}
