package bundles

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
	"testing/iotest"
	"time"

	"rainband/daemon/internal/bundle"
	"rainband/tests/testkit"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func pack(t *testing.T, content string) (hash string, archive []byte) {
	var packed bytes.Buffer
	summary := must(bundle.Pack(&packed, testkit.NewProject(t, map[string]string{"file": content}).Dir, bundle.Options{}))
	return summary.Hash, packed.Bytes()
}

func TestARefusedBundleLeavesNothing(t *testing.T) {
	shelf := must(Open(t.TempDir()))
	hash, archive := pack(t, "content")
	cut := archive[:len(archive)-10]
	for name, test := range map[string]struct {
		hash    string
		content io.Reader
		want    error
	}{
		"wrong hash":    {hash, bytes.NewReader(cut), bundle.ErrCorrupt},
		"cut archive":   {must(bundle.Hash(bytes.NewReader(cut))), bytes.NewReader(cut), bundle.ErrCorrupt},
		"broken upload": {hash, io.MultiReader(bytes.NewReader(cut), iotest.ErrReader(io.ErrClosedPipe)), io.ErrClosedPipe},
		"path as hash":  {"../id", bytes.NewReader(archive), bundle.ErrRefused},
	} {
		err := shelf.Put(test.hash, test.content)
		if left := append(must(os.ReadDir(shelf.inbox)), must(os.ReadDir(shelf.dist))...); !errors.Is(err, test.want) || len(left) > 0 {
			t.Errorf("%s: got %v, and left %v", name, err, left)
		}
	}
}

func TestADamagedBundleIsNoticedAndReplaced(t *testing.T) {
	shelf := must(Open(t.TempDir()))
	hash, archive := pack(t, "content")
	if err := os.WriteFile(filepath.Join(shelf.dist, hash), archive[1:], 0o600); err != nil || shelf.Sound(hash) {
		t.Fatalf("the damage went unnoticed: %v", err)
	}
	if err := shelf.Put(hash, bytes.NewReader(archive)); err != nil || !shelf.Sound(hash) {
		t.Fatalf("the bundle was not replaced: %v", err)
	}
}

func TestSweepTakesOnlyOldUnusedBundles(t *testing.T) {
	shelf := must(Open(t.TempDir()))
	hashes, longAgo := map[string]string{}, time.Now().Add(-2*time.Hour)
	for _, name := range []string{"used", "wanted", "forgotten"} {
		hash, archive := pack(t, name)
		hashes[name] = hash
		if err := errors.Join(shelf.Put(hash, bytes.NewReader(archive)), os.Chtimes(filepath.Join(shelf.dist, hash), longAgo, longAgo)); err != nil {
			t.Fatal(err)
		}
	}
	shelf.Want(hashes["wanted"])
	if err := shelf.Sweep(map[string]bool{hashes["used"]: true}, time.Now().Add(-time.Hour)); err != nil {
		t.Fatal(err)
	}
	for name, hash := range hashes {
		if kept := shelf.Sound(hash); kept == (name == "forgotten") {
			t.Errorf("the %s bundle: kept is %v", name, kept)
		}
	}
}
