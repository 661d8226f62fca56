package cli

import (
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"rainband/daemon/internal/bundle"
)

func TestABundleMayReplaceABundleButNoOtherArchive(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out.gz")
	if _, err := bundle.PackFile(path, t.TempDir(), bundle.Options{}); err != nil {
		t.Fatal(err)
	}
	if err := checkBundleOutput(path); err != nil {
		t.Errorf("an older bundle is in the way: %v", err)
	}
	var data bytes.Buffer
	zipped := gzip.NewWriter(&data)
	_, err := zipped.Write([]byte("gauge,level\n"))
	if err := errors.Join(err, zipped.Close(), os.WriteFile(path, data.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}
	if checkBundleOutput(path) == nil {
		t.Error("a gzipped table would be overwritten")
	}
}
