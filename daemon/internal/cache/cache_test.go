package cache

import (
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestOnlyOldFoldersThatNobodyHoldsAreRemoved(t *testing.T) {
	parent, long := t.TempDir(), time.Now().Add(-2*time.Hour)
	for _, name := range []string{"old", "recent", "held", doomedPrefix + "interrupted"} {
		must(t, os.MkdirAll(filepath.Join(parent, name, "inside"), 0o700))
	}
	if made, err := Hold(filepath.Join(parent, "held")); made || err != nil {
		t.Fatalf("made is %t, error %v", made, err)
	}
	must(t, os.Chtimes(filepath.Join(parent, "old"), long, long))
	must(t, os.Chtimes(filepath.Join(parent, "held"), long, long))
	must(t, Prune(parent, time.Hour))
	left, err := filepath.Glob(filepath.Join(parent, "*", "inside"))
	if must(t, err); !slices.Equal(left, []string{filepath.Join(parent, "held", "inside"), filepath.Join(parent, "recent", "inside")}) {
		t.Errorf("left %q", left)
	}
}

func TestAFolderThatIsHeldDuringAPruneStays(t *testing.T) {
	for range 100 {
		dir := filepath.Join(t.TempDir(), "entry")
		must(t, os.Mkdir(dir, 0o700))
		var pruning sync.WaitGroup
		pruning.Go(func() { _ = Prune(filepath.Dir(dir), 0) })
		_, err := Hold(dir)
		must(t, err)
		must(t, os.WriteFile(filepath.Join(dir, "file"), nil, 0o600))
		pruning.Wait()
		_, err = os.Stat(filepath.Join(dir, "file"))
		must(t, err)
	}
}
