package bundle

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// tree maps paths to contents. "-> TARGET" is a link, and a content that starts with #! is executable.
type tree map[string]string

func (files tree) write(t *testing.T, dir string) string {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o750))
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			must(t, os.Symlink(target, path))
		} else if must(t, os.WriteFile(path, []byte(content), 0o600)); strings.HasPrefix(content, "#!") {
			must(t, os.Chmod(path, 0o700))
		}
	}
	return dir
}

func wantTree(t *testing.T, dir string, want tree) {
	t.Helper()
	got := tree{}
	must(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err != nil || info.IsDir() {
			return err
		}
		name := path[len(dir)+1:]
		if target, err := os.Readlink(path); err == nil {
			got[name] = "-> " + target
			return nil
		}
		content, err := os.ReadFile(path)
		if got[name] = string(content); strings.HasPrefix(got[name], "#!") != (info.Mode()&0o100 != 0) {
			t.Errorf("%s has mode %v", name, info.Mode())
		}
		return err
	}))
	if !maps.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

func pack(t *testing.T, dir string, options Options) (archive []byte, hash string) {
	t.Helper()
	var buffer bytes.Buffer
	summary, err := Pack(&buffer, dir, options)
	must(t, err)
	return buffer.Bytes(), summary.Hash
}

func roundTrip(t *testing.T, dir string, options Options) string {
	t.Helper()
	archive, hash := pack(t, dir, options)
	unpacked := filepath.Join(t.TempDir(), "unpacked")
	must(t, Install(bytes.NewReader(archive), hash, unpacked))
	return unpacked
}

var project = tree{
	"topology.yaml": "name: x", "bin/tool": "#!/bin/sh", "tool": "-> bin/tool", "bin/top": "-> ..", "lib.d/a": "", "lib/a": "",
	"红楼梦/" + strings.Repeat("long", 40): "text", "dangling": "-> missing",
}

func TestFilesSurviveAndTheHashDependsOnThemAlone(t *testing.T) {
	first, second := project.write(t, t.TempDir()), project.write(t, t.TempDir())
	must(t, os.Chtimes(filepath.Join(second, "lib/a"), time.Unix(1, 0), time.Unix(1, 0)))
	must(t, os.Chmod(filepath.Join(second, "lib/a"), 0o664))
	unpacked := roundTrip(t, first, Options{})
	wantTree(t, unpacked, project)

	_, want := pack(t, first, Options{})
	for _, dir := range []string{second, unpacked} {
		for range 2 { // the second time, the first bundle is in the folder
			summary, err := PackFile(filepath.Join(dir, "out.tgz"), dir, Options{})
			if err != nil || summary.Hash != want {
				t.Errorf("got %s, %v, want %s", summary.Hash, err, want)
			}
		}
	}
	must(t, os.Chmod(filepath.Join(first, "bin/tool"), 0o600))
	if _, changed := pack(t, first, Options{}); changed == want {
		t.Error("an execute bit did not change the hash")
	}
}

func TestExclusions(t *testing.T) {
	kept := tree{
		IgnoreFile: "\ufeff# notes\r\n*.log\r\n!keep.log\r\n\r\n/top\r\nbuild/\r\ndocs/**/*.png\r\ndata/**\r\n!data/small\r\n!.env.example\r\n[!a]x\r\n",
		"keep.log": "", "sub/top": "", "sub/build": "", "a.png": "", "data/small": "", ".env.example": "", "ax": "",
	}
	dir := kept.write(t, t.TempDir())
	tree{
		".git/config": "", ".env": "", "sub/.env.local": "", ".venv/bin/python": "-> /usr/bin/python3", "a/node_modules/b": "", "old.rbundle": "",
		"sub/x.log": "", "top": "", "a/build/x": "", "docs/a.png": "", "docs/b/c/a.png": "", "data/big/x": "", "bx": "",
	}.write(t, dir)
	overlay := tree{"node_modules/wanted": ""}
	maps.Copy(kept, overlay)
	wantTree(t, roundTrip(t, dir, Options{Overlay: overlay.write(t, t.TempDir())}), kept)
}

func TestHasFollowsLinks(t *testing.T) {
	listing, err := List(tree{"data/a": "", "d": "-> data", ".env": "", "secret": "-> .env", "loop": "-> loop"}.write(t, t.TempDir()), Options{})
	must(t, err)
	for path, want := range map[string]bool{"./data/a": true, "d/a": true, "d/b": false, ".env": false, "secret": false, "loop": false, "../x": false} {
		if listing.Has(path) != want {
			t.Errorf("Has(%q) is not %v", path, want)
		}
	}
}

func TestAnAbsoluteLinkInsideBecomesRelative(t *testing.T) {
	dir := t.TempDir()
	tree{"a/file": "", "b/link": "-> " + filepath.Join(dir, "a/file")}.write(t, dir)
	wantTree(t, roundTrip(t, dir, Options{}), tree{"a/file": "", "b/link": "-> ../a/file"})
}

func TestPackingRefuses(t *testing.T) {
	for want, prepare := range map[string]func(dir string){
		"leads out of the folder": func(dir string) { tree{"up": "-> .."}.write(t, dir) },
		"is not a file":           func(dir string) { must(t, syscall.Mkfifo(filepath.Join(dir, "fifo"), 0o600)) },
		"past the limit":          func(dir string) { must(t, os.Truncate(filepath.Join(dir, "topology.yaml"), MaxBytes+1)) },
		"is excluded":             func(dir string) { tree{IgnoreFile: "*.yaml"}.write(t, dir) },
		IgnoreFile + ":2":         func(dir string) { tree{IgnoreFile: "\n[a"}.write(t, dir) },
		"is not UTF-8":            func(dir string) { tree{IgnoreFile: "\xff\xfea\x00"}.write(t, dir) },
	} {
		dir, out := tree{"topology.yaml": ""}.write(t, t.TempDir()), t.TempDir()
		prepare(dir)
		if _, err := PackFile(filepath.Join(out, "x"), dir, Options{Entry: "topology.yaml"}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		wantTree(t, out, tree{})
	}
}

// forge makes an archive of headers alone.
func forge(t *testing.T, manifest string, headers ...tar.Header) *bytes.Buffer {
	t.Helper()
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	writer := tar.NewWriter(zipped)
	must(t, writer.WriteHeader(&tar.Header{Name: manifestName, Size: int64(len(manifest))}))
	_, err := writer.Write([]byte(manifest))
	must(t, err)
	for i := range headers {
		must(t, writer.WriteHeader(&headers[i]))
	}
	must(t, zipped.Close())
	return &archive
}

func TestUnpackingRefuses(t *testing.T) {
	const manifest = `{"version": 1}`
	link := func(name, target string) tar.Header {
		return tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: target}
	}
	outside := t.TempDir()
	for name, archive := range map[string]*bytes.Buffer{
		"a parent path":         forge(t, manifest, tar.Header{Name: "../x"}),
		"an absolute path":      forge(t, manifest, tar.Header{Name: filepath.Join(outside, "x")}),
		"an absolute link":      forge(t, manifest, link("a", outside)),
		"a link upwards":        forge(t, manifest, link("a", "..")),
		"a chain of links":      forge(t, manifest, link("a", "."), link("b", "a/..")),
		"a path through a link": forge(t, manifest, link("a", "."), link("a/b", "..")),
		"a file over a link":    forge(t, manifest, link("a", "b"), tar.Header{Name: "a"}),
		"a hard link":           forge(t, manifest, tar.Header{Typeflag: tar.TypeLink, Name: "a", Linkname: "../x"}),
		"too much":              forge(t, manifest, tar.Header{Name: "a", Size: MaxBytes + 1}),
		"a later format":        forge(t, `{"version": 2}`),
		"an entry outside":      forge(t, `{"version": 1, "entry": "../x"}`),
	} {
		if err := Install(archive, "", filepath.Join(outside, "bundle")); !errors.Is(err, ErrRefused) {
			t.Errorf("%s: got %v", name, err)
		}
		wantTree(t, outside, tree{})
	}
	if err := (&budget{entries: MaxEntries}).spend("one more", 0); !errors.Is(err, ErrRefused) {
		t.Errorf("too many entries gave %v", err)
	}
}

func TestDamageIsNamed(t *testing.T) {
	archive, hash := pack(t, project.write(t, t.TempDir()), Options{})
	for size := range archive {
		if _, err := Verify(bytes.NewReader(archive[:size])); !errors.Is(err, ErrCorrupt) {
			t.Fatalf("the first %d of %d bytes gave %v", size, len(archive), err)
		}
	}
	flipped := bytes.Clone(archive)
	flipped[len(flipped)-6] ^= 1
	other, _ := pack(t, t.TempDir(), Options{})
	dir := t.TempDir()
	for _, damaged := range [][]byte{flipped, other, []byte("name: not an archive")} {
		for _, keep := range []func() error{
			func() error { return Install(bytes.NewReader(damaged), hash, filepath.Join(dir, "x")) },
			func() error { return Save(bytes.NewReader(damaged), hash, filepath.Join(dir, "x")) },
		} {
			if err := keep(); !errors.Is(err, ErrCorrupt) {
				t.Errorf("got %v", err)
			}
		}
	}
	wantTree(t, dir, tree{})
}

func TestPruneKeepsOnlyWhatWasWritten(t *testing.T) {
	source := project.write(t, t.TempDir())
	used, written := roundTrip(t, source, Options{}), tree{"lib/a": "changed", "out/results": "new"}
	written.write(t, used)
	tree{"lib/__pycache__/a.pyc": ""}.write(t, used)
	must(t, Prune(used))
	wantTree(t, used, written)

	untouched := roundTrip(t, source, Options{})
	must(t, Prune(untouched))
	if _, err := os.Stat(untouched); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("an untouched bundle is still there: %v", err)
	}
}
