// Package spool lets a source that cannot be read twice replay. Records go to disk before they are
// emitted and stay until they are acked, so the next life of the task can emit what is left.
//
// The files outlive a killed process. They are not synced: a pipe has nobody to promise that to.
package spool

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"rainband/multilang/component"
)

const (
	suffix = ".jsonl"
	// blockSize is the least that a file is taken to occupy, which also bounds the number of files.
	blockSize = 4 << 10
)

// Spool keeps each group of records in a file, a tuple on each line, and removes the file when the
// last of them is acked. Records are numbered from 1 in each life. It serves one goroutine.
type Spool struct {
	dir         string
	limit, size int64
	leftovers   []string // files of earlier lives that are not recovered yet, oldest first
	groups      []*group // in order of record number
	lastFile    int64
	lastRecord  int64
}

type group struct {
	path    string
	size    int64
	first   int64
	acked   []bool
	unacked int
}

// Open finds what earlier lives left in dir. The spool is full at limit bytes.
func Open(dir string, limit int64) (*Spool, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	spool := &Spool{dir: dir, limit: limit}
	for _, entry := range entries {
		if number, err := strconv.ParseInt(strings.TrimSuffix(entry.Name(), suffix), 10, 64); err == nil {
			spool.leftovers = append(spool.leftovers, filepath.Join(dir, entry.Name()))
			spool.lastFile = number
		}
	}
	return spool, nil
}

// Full reports that nothing should be added until more is acked.
func (s *Spool) Full() bool { return s.size >= s.limit }

// Empty reports that every record of this life is acked.
func (s *Spool) Empty() bool { return len(s.groups) == 0 }

// Recover returns the oldest group that an earlier life left, and the number of its first record.
// It returns no tuples when there is none.
func (s *Spool) Recover() (tuples component.Tuples, first int64, err error) {
	for len(s.leftovers) > 0 {
		path := s.leftovers[0]
		s.leftovers = s.leftovers[1:]
		data, err := os.ReadFile(path)
		if err != nil {
			return tuples, 0, err
		}
		// A line without its newline was torn by a crash, before anything in the file was emitted.
		for line := range bytes.Lines(data[:bytes.LastIndexByte(data, '\n')+1]) {
			if err := tuples.Append(line); err != nil {
				return tuples, 0, fmt.Errorf("%s is damaged: %w", path, err)
			}
		}
		if tuples.Len() > 0 {
			return tuples, s.track(path, len(data), tuples.Len()), nil
		}
		if err := os.Remove(path); err != nil {
			return tuples, 0, err
		}
	}
	return tuples, 0, nil
}

// Add stores one or more tuples, and returns the number of the first.
func (s *Spool) Add(tuples *component.Tuples) (first int64, err error) {
	data := make([]byte, 0, tuples.Size())
	for i := range tuples.Len() {
		data = append(append(data, tuples.At(i)...), '\n')
	}
	s.lastFile++
	path := filepath.Join(s.dir, fmt.Sprintf("%016d%s", s.lastFile, suffix))
	if err := os.WriteFile(path, data, 0o600); err != nil {
		return 0, err
	}
	return s.track(path, len(data), tuples.Len()), nil
}

func (s *Spool) track(path string, size, count int) (first int64) {
	added := &group{
		path: path, size: int64(max(size, blockSize)),
		first: s.lastRecord + 1, acked: make([]bool, count), unacked: count,
	}
	s.groups = append(s.groups, added)
	s.size += added.size
	s.lastRecord += int64(count)
	return added.first
}

// Ack releases a record. One that is unknown or already acked is ignored.
func (s *Spool) Ack(record int64) error {
	at, _ := slices.BinarySearchFunc(s.groups, record, func(g *group, record int64) int {
		return cmp.Compare(g.first+int64(len(g.acked))-1, record)
	})
	if at == len(s.groups) {
		return nil
	}
	holder := s.groups[at]
	if record < holder.first || holder.acked[record-holder.first] {
		return nil
	}
	holder.acked[record-holder.first] = true
	if holder.unacked--; holder.unacked > 0 {
		return nil
	}
	s.groups = slices.Delete(s.groups, at, at+1)
	s.size -= holder.size
	return os.Remove(holder.path)
}

// Close drops the acked records from the files that remain, so that the next life does not repeat them.
func (s *Spool) Close() error {
	var errs []error
	for _, remaining := range s.groups {
		if remaining.unacked < len(remaining.acked) {
			errs = append(errs, remaining.compact())
		}
	}
	s.groups = nil
	return errors.Join(errs...)
}

func (g *group) compact() error {
	data, err := os.ReadFile(g.path)
	if err != nil {
		return err
	}
	var kept []byte
	for _, acked := range g.acked {
		end := bytes.IndexByte(data, '\n') + 1
		if !acked {
			kept = append(kept, data[:end]...)
		}
		data = data[end:]
	}
	draft := filepath.Join(filepath.Dir(g.path), "draft")
	if err := os.WriteFile(draft, kept, 0o600); err != nil {
		return err
	}
	return os.Rename(draft, g.path)
}
