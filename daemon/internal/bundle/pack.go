package bundle

import (
	"archive/tar"
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/klauspost/compress/gzip"

	"rainband/daemon/internal/durable"
	"rainband/multilang/formats"
)

// Options adjusts what is packed.
type Options struct {
	// Entry goes into the manifest.
	Entry string
	// Overlay, if set, is a second folder. All of it is laid over the first, with nothing excluded.
	Overlay string
	// Skip lists files to leave out.
	Skip []string
}

// Pack writes the bundle of dir to w.
func Pack(w io.Writer, dir string, options Options) (Summary, error) {
	listing, err := List(dir, options)
	if err != nil {
		return Summary{}, err
	}
	if options.Entry != "" && !listing.Has(options.Entry) {
		return Summary{}, fmt.Errorf("%w: the topology's own file %q is excluded from it; see %s", ErrRefused, options.Entry, IgnoreFile)
	}
	digest, size := sha256.New(), new(counter)
	buffered := bufio.NewWriterSize(io.MultiWriter(w, digest, size), 64<<10)
	zipped := gzip.NewWriter(buffered)
	archive := tar.NewWriter(zipped)
	if err := listing.write(archive, Manifest{Entry: options.Entry}); err != nil {
		return Summary{}, err
	}
	for _, finish := range []func() error{archive.Close, zipped.Close, buffered.Flush} {
		if err := finish(); err != nil {
			return Summary{}, err
		}
	}
	return Summary{Hash: hex.EncodeToString(digest.Sum(nil)), Entries: len(listing.members), Bytes: int64(*size)}, nil
}

// PackFile writes the bundle of dir to path, whole or not at all. The file may be inside dir.
func PackFile(path, dir string, options Options) (Summary, error) {
	file, err := durable.Create(filepath.Dir(path))
	if err != nil {
		return Summary{}, err
	}
	defer file.Discard()
	options.Skip = append(slices.Clip(options.Skip), path, file.Name())
	summary, err := Pack(file, dir, options)
	if err != nil {
		return Summary{}, err
	}
	return summary, file.Commit(path)
}

type counter int64

func (c *counter) Write(data []byte) (int, error) {
	*c += counter(len(data))
	return len(data), nil
}

func (l *Listing) write(archive *tar.Writer, manifest Manifest) error {
	text, err := formats.Bundle.Marshal(manifest)
	if err != nil {
		return err
	}
	if err := archive.WriteHeader(&tar.Header{Name: manifestName, Mode: 0o644, Size: int64(len(text))}); err != nil {
		return err
	}
	if _, err := archive.Write(text); err != nil {
		return err
	}
	buffer := make([]byte, 64<<10) // one for all files, which may be many and small
	// A name sorts after every prefix of it, so each directory comes before its content.
	for _, name := range slices.Sorted(maps.Keys(l.members)) {
		if err := l.members[name].write(archive, buffer); err != nil {
			return err
		}
	}
	return nil
}

func (m member) write(archive *tar.Writer, buffer []byte) error {
	switch {
	case m.info.IsDir():
		return archive.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: m.name + "/", Mode: 0o755})
	case m.target != "":
		return archive.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: m.name, Linkname: m.target, Mode: 0o777})
	}
	file, err := os.Open(m.source)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	header := &tar.Header{Typeflag: tar.TypeReg, Name: m.name, Mode: int64(fileMode(m.info.Mode())), Size: m.info.Size()}
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	copied, err := io.CopyBuffer(archive, struct{ io.Reader }{file}, buffer) // its own WriteTo would make another
	if errors.Is(err, tar.ErrWriteTooLong) || err == nil && copied != header.Size {
		return fmt.Errorf("%s changed while it was being packed", m.source)
	}
	return err
}

func fileMode(original os.FileMode) os.FileMode {
	if original&0o100 != 0 {
		return 0o755
	}
	return 0o644
}
