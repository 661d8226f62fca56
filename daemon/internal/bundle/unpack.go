package bundle

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"

	"rainband/multilang/formats"
)

// unpackedTime is given to every unpacked file, so that [Prune] can tell which have been written since.
var unpackedTime = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

// Verify reads a whole archive, and reports what Unpack would refuse.
func Verify(r io.Reader) (Manifest, error) {
	return read(r, func(_ *tar.Header, content io.Reader) error {
		_, err := io.Copy(io.Discard, content)
		return err
	})
}

// Unpack extracts an archive into dir, which exists and is empty. After an error the caller removes dir.
func Unpack(r io.Reader, dir string) (Manifest, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return Manifest{}, err
	}
	defer func() { _ = root.Close() }()
	return read(r, func(header *tar.Header, content io.Reader) error { return extract(root, header, content) })
}

// UnpackFile is Unpack for an archive on disk. Its errors name the file.
func UnpackFile(path, dir string) (Manifest, error) {
	file, err := os.Open(path)
	if err != nil {
		return Manifest{}, err
	}
	defer func() { _ = file.Close() }()
	manifest, err := Unpack(file, dir)
	if err != nil {
		return Manifest{}, fmt.Errorf("%s: %w", path, err)
	}
	return manifest, nil
}

func extract(root *os.Root, header *tar.Header, content io.Reader) error {
	switch header.Typeflag {
	case tar.TypeDir:
		return root.Mkdir(header.Name, 0o755)
	case tar.TypeSymlink:
		return root.Symlink(header.Linkname, header.Name)
	}
	file, err := root.OpenFile(header.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fileMode(header.FileInfo().Mode()))
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close(), root.Chtimes(header.Name, unpackedTime, unpackedTime))
}

// read hands over each entry of an archive that has passed every check.
func read(r io.Reader, take func(header *tar.Header, content io.Reader) error) (Manifest, error) {
	zipped, err := gzip.NewReader(r)
	if err != nil {
		return Manifest{}, corrupt(err)
	}
	// Headers are not counted as files, so they need a bound of their own.
	archive := tar.NewReader(io.LimitReader(zipped, 2*MaxBytes))
	manifest, err := readManifest(archive)
	if err != nil {
		return Manifest{}, err
	}
	seen := inspector{types: map[string]byte{".": tar.TypeDir}}
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return manifest, readTrailer(zipped)
		}
		if err != nil {
			return Manifest{}, corrupt(err)
		}
		if err := seen.admit(header); err != nil {
			return Manifest{}, err
		}
		if err := take(header, blameArchive{archive}); err != nil {
			return Manifest{}, err
		}
	}
}

// HasManifest says whether a file is a bundle, sound or not, and no other gzipped file.
func HasManifest(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	zipped, err := gzip.NewReader(file)
	if err != nil {
		return false
	}
	header, err := tar.NewReader(zipped).Next()
	return err == nil && header.Name == manifestName
}

func readManifest(archive *tar.Reader) (Manifest, error) {
	var manifest Manifest
	header, err := archive.Next()
	if err != nil {
		return manifest, corrupt(err)
	}
	if header.Name != manifestName {
		return manifest, fmt.Errorf("%w: it has no manifest, so `rainband bundle` did not make it", ErrCorrupt)
	}
	const farTooLong = 1 << 16
	text, err := io.ReadAll(io.LimitReader(archive, farTooLong))
	if err == nil {
		err = formats.Bundle.Unmarshal("it", text, &manifest)
	}
	if formats.IsNewer(err) {
		return manifest, fmt.Errorf("%w: %w", ErrRefused, err)
	}
	if err != nil {
		return manifest, corrupt(err)
	}
	if manifest.Entry != "" && !filepath.IsLocal(manifest.Entry) {
		return manifest, fmt.Errorf("%w: its topology file %q is outside it", ErrRefused, manifest.Entry)
	}
	return manifest, nil
}

// readTrailer reads to the end of the stream, where gzip checks its checksum.
func readTrailer(zipped io.Reader) error {
	const mostPadding = 1 << 20
	_, err := io.CopyN(io.Discard, zipped, mostPadding)
	if errors.Is(err, io.EOF) {
		return nil
	}
	if err == nil {
		err = errors.New("data follows its last file")
	}
	return corrupt(err)
}

// inspector checks each entry against those before it.
type inspector struct {
	types map[string]byte
	spent budget
}

func (i *inspector) admit(header *tar.Header) error {
	name := strings.TrimSuffix(header.Name, "/")
	switch {
	case !filepath.IsLocal(name) || name != path.Clean(name):
		return fmt.Errorf("%w: the path %q could lead out of its folder", ErrRefused, header.Name)
	case i.types[path.Dir(name)] != tar.TypeDir:
		return fmt.Errorf("%w: %q is not in a folder of the bundle", ErrRefused, name)
	case i.types[name] != 0:
		return fmt.Errorf("%w: it holds %q twice", ErrRefused, name)
	case header.Typeflag == tar.TypeSymlink && !staysInside(name, header.Linkname):
		return fmt.Errorf("%w: the link %q could lead out of its folder, to %q", ErrRefused, name, header.Linkname)
	case header.Typeflag != tar.TypeSymlink && header.Typeflag != tar.TypeDir && header.Typeflag != tar.TypeReg:
		return fmt.Errorf("%w: %q is not a file, folder or link", ErrRefused, name)
	}
	header.Name, i.types[name] = name, header.Typeflag
	return i.spent.spend(name, max(header.Size, 0))
}

// blameArchive marks errors in reading, so that they are not taken for errors in writing.
type blameArchive struct{ io.Reader }

func (b blameArchive) Read(into []byte) (int, error) {
	count, err := b.Reader.Read(into)
	if err != nil && !errors.Is(err, io.EOF) {
		err = corrupt(err)
	}
	return count, err
}

func corrupt(cause error) error {
	if errors.Is(cause, io.EOF) || errors.Is(cause, io.ErrUnexpectedEOF) {
		return fmt.Errorf("%w: it is cut short", ErrCorrupt)
	}
	return fmt.Errorf("%w: %w", ErrCorrupt, cause)
}
