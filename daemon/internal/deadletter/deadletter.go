// Package deadletter keeps the records that a topology gave up on.
package deadletter

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"rainband/daemon/internal/durable"
)

// Letter is one record that was given up on.
type Letter struct {
	Time time.Time `json:"time"`
	// Component emitted the tuple on Stream; FailedIn is where it failed.
	Component string `json:"component"`
	Stream    string `json:"stream,omitempty"`
	FailedIn  string `json:"failed_in"`
	// ID is the spout's own id of the record, if it has one.
	ID    json.RawMessage `json:"id,omitempty"`
	Tuple json.RawMessage `json:"tuple,omitempty"`
	// Raw stands in for Tuple when the record is not valid JSON. It is written in base64.
	Raw      []byte `json:"raw,omitempty"`
	Attempts int    `json:"attempts"`
	Cause    string `json:"cause"`
	// Key names a row that an exactly-once sink rejected, so that it is kept once however often it is offered.
	Key string `json:"key,omitempty"`
}

// File appends letters to a JSON Lines file, which it creates when the first one comes.
type File struct {
	path string
	mu   sync.Mutex
}

// NewFile returns a File that writes to path.
func NewFile(path string) *File { return &File{path: path} }

// Add returns once the letters are on disk.
func (f *File) Add(letters []Letter) error {
	var lines bytes.Buffer
	encoder := json.NewEncoder(&lines)
	encoder.SetEscapeHTML(false)
	for _, letter := range letters {
		if err := encoder.Encode(letter); err != nil {
			return err
		}
	}
	if err := f.append(lines.Bytes()); err != nil {
		return fmt.Errorf("cannot keep dead letters in %s: %w", f.path, err)
	}
	return nil
}

func (f *File) append(lines []byte) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	info, err := os.Stat(f.path)
	isNew := errors.Is(err, os.ErrNotExist)
	switch {
	case isNew:
		if err := durable.MkdirAll(filepath.Dir(f.path)); err != nil {
			return err
		}
	case err != nil:
		return err
	case info.Mode().IsRegular() && endsMidLine(f.path, info.Size()):
		lines = append([]byte("\n"), lines...)
	}
	file, err := os.OpenFile(f.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(lines)
	if isNew || info.Mode().IsRegular() { // a pipe or a device cannot be synced
		err = errors.Join(err, file.Sync())
	}
	if isNew {
		err = errors.Join(err, durable.Sync(filepath.Dir(f.path)))
	}
	return errors.Join(err, file.Close())
}

// endsMidLine reports whether a crash or a full disk left half a letter, which must not spoil the next.
func endsMidLine(path string, size int64) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	var last [1]byte
	_, err = file.ReadAt(last[:], size-1)
	return err == nil && last[0] != '\n'
}
