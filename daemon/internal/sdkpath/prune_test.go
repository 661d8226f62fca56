package sdkpath

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestWhatIsLongUnusedGoesWhenTheCacheGrows(t *testing.T) {
	privateHome(t)
	root := mustRoot(t)
	stays := map[string]bool{}
	for path, age := range map[string]time.Duration{
		"../old": retention + time.Hour, "../../deps/old": retention + time.Hour, "workspaces/old": workspaceRetention + time.Hour,
		"../recent": retention - time.Hour, "../../deps/recent": retention - time.Hour, "workspaces/recent": time.Hour,
	} {
		dir := filepath.Join(root, path)
		if err := os.MkdirAll(dir, 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.Chtimes(dir, time.Time{}, time.Now().Add(-age)); err != nil {
			t.Fatal(err)
		}
		stays[dir] = filepath.Base(path) == "recent"
	}
	added, err := HoldDeps("new")
	if err != nil {
		t.Fatal(err)
	}
	stays[added], stays[root] = true, true
	for dir, want := range stays {
		if _, err := os.Stat(dir); (err == nil) != want {
			t.Errorf("%s should stay: %t; got %v", dir, want, err)
		}
	}
}
