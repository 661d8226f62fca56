// Package spool lets a source that cannot be read twice replay and resume. Its records go to a log
// on disk before they are emitted, a position is a record's number in that log, and the log is freed
// up to each committed position.
//
// The source itself belongs to the process, not to one life of its task, so a rollback neither closes
// a listener nor runs a command again.
package spool

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"rainband/multilang/formats"
)

const (
	segmentSuffix = ".log"
	headSuffix    = ".head"
	segmentBytes  = 2 << 20
	lockPoll      = 10 * time.Millisecond
)

// spool is a folder of segments, each named for the number of its first record, an empty head
// file whose name holds the spool's id and the committed position, and the mark of its format.
// It serves one goroutine.
type spool struct {
	folder *os.File // locked
	id     string
	// Records before committed are not needed again. end is the number that the next one gets.
	committed, end int64
	segments       []segment
	size           int64
	// current is the last segment, if this life started it and it has room. Nothing is ever added to
	// the segment of an earlier life, whose end may be torn.
	current *os.File
	named   bool // the name of current is on disk
	later   syncer
	buffer  []byte
}

type segment struct{ first, size int64 }

// openSpool waits until no other life holds dir.
func openSpool(ctx context.Context, dir string) (*spool, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	s := &spool{folder: folder, later: syncer{sync: (*os.File).Sync}}
	if err = s.lock(ctx); err == nil {
		err = s.load()
	}
	if err != nil {
		return nil, errors.Join(err, folder.Close())
	}
	return s, nil
}

func (s *spool) lock(ctx context.Context) error {
	for {
		if err := syscall.Flock(int(s.folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); !errors.Is(err, syscall.EWOULDBLOCK) {
			return err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("another task is using %s: %w", s.folder.Name(), ctx.Err())
		case <-time.After(lockPoll):
		}
	}
}

func (s *spool) load() error {
	if err := formats.Spool.MarkFolder(s.folder.Name()); err != nil {
		return err
	}
	entries, err := os.ReadDir(s.folder.Name())
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if head, isHead := strings.CutSuffix(entry.Name(), headSuffix); isHead {
			id, committed, _ := strings.Cut(head, "-")
			s.id = id
			s.committed, _ = strconv.ParseInt(committed, 10, 64)
		} else if first, err := strconv.ParseInt(strings.TrimSuffix(entry.Name(), segmentSuffix), 10, 64); err == nil {
			info, err := entry.Info()
			if err != nil {
				return err
			}
			s.segments, s.size = append(s.segments, segment{first, info.Size()}), s.size+info.Size()
		}
	}
	if s.id == "" {
		if err := s.create(); err != nil {
			return err
		}
	}
	return s.findEnd()
}

func (s *spool) create() error {
	s.id = rand.Text()
	if err := os.WriteFile(s.headPath(), nil, 0o600); err != nil {
		return err
	}
	// The folders above may be new too. One that cannot be opened is not.
	for dir := s.folder.Name(); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if folder, err := os.Open(dir); err == nil {
			_ = errors.Join(folder.Sync(), folder.Close())
		}
	}
	return nil
}

func (s *spool) findEnd() error {
	s.end = s.committed
	for len(s.segments) > 0 {
		last := s.segments[len(s.segments)-1]
		frames, err := s.read(last)
		if err != nil {
			return err
		}
		if len(frames) > 0 {
			s.end = max(s.end, frames[len(frames)-1].end())
			return nil
		}
		if err := s.remove(last); err != nil {
			return err
		}
		s.segments = s.segments[:len(s.segments)-1]
	}
	return nil
}

func (s *spool) headPath() string {
	return filepath.Join(s.folder.Name(), fmt.Sprintf("%s-%d%s", s.id, s.committed, headSuffix))
}

func (s *spool) path(of segment) string {
	return filepath.Join(s.folder.Name(), fmt.Sprintf("%019d%s", of.first, segmentSuffix))
}

// read returns the frames of a segment, up to the first that is torn.
func (s *spool) read(of segment) ([]frame, error) {
	data, err := os.ReadFile(s.path(of))
	return decodeFrames(data, of.first), err
}

// add numbers frames and stores them, or after an error none of them. With sync they survive a power
// failure at once, and otherwise within about syncDelay.
func (s *spool) add(frames []frame, sync bool) error {
	if s.current == nil {
		next := segment{first: s.end}
		file, err := os.OpenFile(s.path(next), os.O_WRONLY|os.O_CREATE|os.O_EXCL|os.O_APPEND, 0o600)
		if err != nil {
			return err
		}
		s.current, s.named, s.segments = file, false, append(s.segments, next)
	}
	room := 0
	for i := range frames {
		room += frameOverhead + frames[i].tuples.Size()
	}
	data, end := slices.Grow(s.buffer[:0], room), s.end
	if room <= segmentBytes {
		s.buffer = data
	}
	for i := range frames {
		frames[i].first = end
		data, end = frames[i].encode(data), frames[i].end()
	}
	last := &s.segments[len(s.segments)-1]
	if err := s.write(data, sync); err != nil {
		return errors.Join(err, s.current.Truncate(last.size))
	}
	s.end, s.size, last.size = end, s.size+int64(len(data)), last.size+int64(len(data))
	if last.size >= segmentBytes {
		s.seal()
	}
	return nil
}

func (s *spool) write(data []byte, sync bool) error {
	if _, err := s.current.Write(data); err != nil {
		return err
	}
	if !sync {
		return s.later.add(s.current.Name())
	}
	if err := s.current.Sync(); err != nil || s.named {
		return err
	}
	s.named = true
	return s.folder.Sync()
}

func (s *spool) seal() {
	if s.current != nil {
		_ = s.current.Close() // every write has been checked
		s.current = nil
	}
}

// commit frees the segments that hold only records before next.
func (s *spool) commit(next int64) error {
	if next <= s.committed {
		return nil
	}
	old := s.headPath()
	s.committed, s.end = next, max(s.end, next)
	if err := os.Rename(old, s.headPath()); err != nil {
		return err
	}
	for len(s.segments) > 0 && s.segmentEnd(0) <= next {
		if len(s.segments) == 1 {
			s.seal()
		}
		if err := s.remove(s.segments[0]); err != nil {
			return err
		}
		s.segments = s.segments[1:]
	}
	return nil
}

func (s *spool) segmentEnd(at int) int64 {
	if at+1 < len(s.segments) {
		return s.segments[at+1].first
	}
	return s.end
}

func (s *spool) remove(old segment) error {
	s.size -= old.size
	return os.Remove(s.path(old))
}

// from returns the frames of one segment, starting with record next, and the number of the record after
// them. Frames are missing only where the disk lost them.
func (s *spool) from(next int64) (frames []frame, after int64, err error) {
	for at, holder := range s.segments {
		if after = s.segmentEnd(at); after > next {
			frames, err = s.read(holder)
			for len(frames) > 0 && frames[0].end() <= next {
				frames = frames[1:]
			}
			if len(frames) > 0 && frames[0].first < next {
				frames[0].skip(int(next - frames[0].first))
			}
			return frames, after, err
		}
	}
	return nil, s.end, nil
}

func (s *spool) close() error {
	s.seal()
	// A child between fork and exec shares the descriptor, so closing alone may not unlock.
	return errors.Join(s.later.close(), syscall.Flock(int(s.folder.Fd()), syscall.LOCK_UN), s.folder.Close())
}
