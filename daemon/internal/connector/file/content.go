package file

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"syscall"
)

const gzipMagic = "\x1f\x8b"

// content is an open file, seen without any compression.
type content struct {
	file   *os.File
	info   os.FileInfo
	zipped bool
}

func openContent(path string) (*content, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	var start [len(gzipMagic)]byte
	_, _ = file.ReadAt(start[:], 0) // a fault will show when it is read
	return &content{file: file, info: info, zipped: string(start[:]) == gzipMagic}, nil
}

func (c *content) close() { _ = c.file.Close() }

// whole reads from the start, wherever other readers of the file are.
func (c *content) whole() (io.Reader, error) {
	raw := io.NewSectionReader(c.file, 0, math.MaxInt64)
	if !c.zipped {
		return raw, nil
	}
	return gzip.NewReader(raw)
}

// head returns up to sampleSize bytes from the start: as many as can be read.
func (c *content) head() []byte {
	whole, err := c.whole()
	if err != nil {
		return nil
	}
	head, _ := io.ReadAll(io.LimitReader(whole, sampleSize))
	return head
}

// startsWith reports whether the content starts with what has this fingerprint. It calls pulse while that takes time.
func (c *content) startsWith(want fingerprint, pulse func()) (bool, error) {
	if !c.zipped {
		found, err := sampleOf(c.file, want.Size)
		return found.fingerprint() == want, err
	}
	var found sample
	whole, err := c.whole()
	for err == nil && found.size < want.Size && (found.size == 0 || found.fingerprint().Head == want.Head) {
		pulse()
		_, err = io.CopyN(&found, whole, min(want.Size-found.size, turnBytes))
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = nil
	}
	return found.fingerprint() == want, err
}

// verify is startsWith, with errChanged for a no.
func (c *content) verify(want fingerprint, pulse func()) error {
	same, err := c.startsWith(want, pulse)
	if err == nil && !same {
		return errChanged
	}
	return err
}

// stamp changes whenever a file is written to.
func stamp(info os.FileInfo) string {
	return fmt.Sprintf("%d/%d/%d", inode(info), info.Size(), info.ModTime().UnixNano())
}

func inode(info os.FileInfo) uint64 {
	system, _ := info.Sys().(*syscall.Stat_t)
	return system.Ino
}
