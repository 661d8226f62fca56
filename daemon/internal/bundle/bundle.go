// Package bundle packs a topology's folder into an archive, and unpacks one that it does not trust.
//
// A bundle is a gzipped tar file. Its first entry is the manifest, and the rest is the folder, with
// each directory before its content. Times, owners and all modes but "executable" are left out, so
// the same files give the same bytes. A bundle is addressed by the SHA-256 of those bytes.
package bundle

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"rainband/daemon/internal/durable"
)

// Limits of one bundle.
const (
	MaxBytes   = 2 << 30 // the sum of its files' sizes
	MaxEntries = 200_000 // files, folders and links
	// MaxArchiveBytes allows for the headers of a bundle whose files do not compress.
	MaxArchiveBytes = MaxBytes + 256<<20
)

const manifestName = ".rainband-bundle.json"

var (
	// ErrCorrupt is wrapped by the error for an archive that is damaged, or is no bundle.
	ErrCorrupt = errors.New("corrupt bundle")
	// ErrRefused is wrapped by the error for content that is unsafe or past a limit.
	ErrRefused = errors.New("bundle refused")
)

// Manifest describes a bundle.
type Manifest struct {
	// Entry is the topology file or program, relative to the folder. Empty, it is the folder's topology.yaml.
	Entry string `json:"entry,omitempty"`
}

// Summary describes an archive that was written.
type Summary struct {
	Hash    string
	Entries int
	// Bytes is the size of the archive.
	Bytes int64
}

var hashPattern = regexp.MustCompile(`^[0-9a-f]{64}$`)

// ValidHash says whether text has the form of a bundle's hash, and so is safe as a file name.
func ValidHash(text string) bool { return hashPattern.MatchString(text) }

// Is says whether path is a file that starts as a bundle does, which is as any gzipped file does.
func Is(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	var magic [2]byte
	_, err = io.ReadFull(file, magic[:])
	return err == nil && magic == [2]byte{0x1f, 0x8b}
}

// Hash returns the hash of the archive that r yields.
func Hash(r io.Reader) (string, error) {
	digest := sha256.New()
	size, err := io.Copy(digest, io.LimitReader(r, MaxArchiveBytes+1))
	if size > MaxArchiveBytes {
		return "", fmt.Errorf("%w: the archive is larger than %d MiB", ErrRefused, MaxArchiveBytes>>20)
	}
	return hex.EncodeToString(digest.Sum(nil)), err
}

// Save stores an archive durably at path, unless its hash is not the one given.
func Save(r io.Reader, hash, path string) error {
	file, err := durable.Create(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer file.Discard()
	got, err := Hash(io.TeeReader(r, file))
	if err != nil {
		return err
	}
	if got != hash {
		return wrongHash(got, hash)
	}
	return file.Commit(path)
}

func wrongHash(got, want string) error {
	return fmt.Errorf("%w: its hash is %.12s, and should be %.12s", ErrCorrupt, got, want)
}

// budget holds packing and unpacking to the same limits.
type budget struct {
	entries int
	bytes   int64
}

func (b *budget) spend(name string, size int64) error {
	if b.entries++; b.entries > MaxEntries {
		return fmt.Errorf("%w: it has more than %d files, folders and links", ErrRefused, MaxEntries)
	}
	if size > MaxBytes-b.bytes {
		return fmt.Errorf("%w: %q (%d MiB) takes its files past the limit of %d MiB", ErrRefused, name, size>>20, MaxBytes>>20)
	}
	b.bytes += size
	return nil
}

// staysInside says whether a link is sure to lead to a place in the bundle. A clean target has ".."
// only at its start, where it climbs real directories, so no chain of such links can escape.
func staysInside(name, target string) bool {
	return target == path.Clean(target) && !strings.HasPrefix(target, "/") && filepath.IsLocal(path.Join(path.Dir(name), target))
}
