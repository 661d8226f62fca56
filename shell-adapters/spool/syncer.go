package spool

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

// syncDelay gathers writes, so that one sync covers many.
const syncDelay = 100 * time.Millisecond

// syncer makes files of one folder durable in the background, for sources whose senders wait for no answer.
type syncer struct {
	// sync is [os.File.Sync], but for tests, which cannot cut the power.
	sync func(*os.File) error
	// flushing is held through a flush, and taken before mu.
	flushing sync.Mutex

	mu    sync.Mutex
	dirty []string
	fault error
}

// add notes that a file was written to. It returns the error of any sync that has failed since the last call.
func (s *syncer) add(path string) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.dirty) == 0 {
		time.AfterFunc(syncDelay, s.flush)
	}
	if !slices.Contains(s.dirty, path) {
		s.dirty = append(s.dirty, path)
	}
	err, s.fault = s.fault, nil
	return err
}

func (s *syncer) flush() {
	s.flushing.Lock()
	defer s.flushing.Unlock()
	s.mu.Lock()
	dirty := s.dirty
	s.dirty = nil
	s.mu.Unlock()
	if len(dirty) == 0 {
		return
	}
	var err error
	for _, path := range append(dirty, filepath.Dir(dirty[0])) {
		err = errors.Join(err, s.syncPath(path))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fault = errors.Join(s.fault, err)
}

func (s *syncer) syncPath(path string) error {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) { // its records are already committed
		return nil
	}
	if err != nil {
		return err
	}
	return errors.Join(s.sync(file), file.Close())
}

// close returns once all is durable.
func (s *syncer) close() error {
	s.flush()
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.fault
}
