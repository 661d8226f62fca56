// Package logs keeps and reads workers' logs. A topology has a folder, and in it each port has a
// folder of numbered segments with one [cluster.LogLine] a line. Segments are never renamed, so a
// reader can follow them. One process at a time writes to a port's folder.
package logs

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// segmentsKept is how many parts a log's size limit is divided into.
const segmentsKept = 8

func segmentPath(dir string, number int) string {
	return filepath.Join(dir, fmt.Sprintf("%010d.log", number))
}

// segments lists a folder's segments, oldest first.
func segments(dir string) []int {
	entries, _ := os.ReadDir(dir) // a folder that is not there yet has none
	var numbers []int
	for _, entry := range entries {
		if number, err := strconv.Atoi(strings.TrimSuffix(entry.Name(), ".log")); err == nil {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

// writer appends to the newest segment. It buffers nothing, so a killed process loses no line.
type writer struct {
	dir          string
	segmentBytes int64

	file   *os.File // nil until the first line, and after a failure
	number int
	size   int64
}

func (w *writer) write(line []byte) error {
	if w.file == nil {
		if err := w.resume(); err != nil {
			return err
		}
	}
	if w.size > 0 && w.size+int64(len(line)) > w.segmentBytes {
		if err := w.rotate(); err != nil {
			return err
		}
	}
	count, err := w.file.Write(line)
	if err != nil && count > 0 { // half a line would spoil the next one too
		return errors.Join(err, w.file.Truncate(w.size))
	}
	w.size += int64(count)
	return err
}

func (w *writer) resume() error {
	if err := os.MkdirAll(w.dir, 0o700); err != nil {
		return err
	}
	existing := append([]int{1}, segments(w.dir)...)
	return w.open(existing[len(existing)-1])
}

func (w *writer) rotate() error {
	w.close()
	for _, number := range segments(w.dir) {
		if number <= w.number+1-segmentsKept {
			if err := os.Remove(segmentPath(w.dir, number)); err != nil {
				return err
			}
		}
	}
	return w.open(w.number + 1)
}

func (w *writer) open(number int) error {
	file, err := os.OpenFile(segmentPath(w.dir, number), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	info, err := file.Stat()
	if err != nil {
		return errors.Join(err, file.Close())
	}
	w.file, w.number, w.size = file, number, info.Size()
	return nil
}

func (w *writer) close() {
	if w.file != nil {
		_ = w.file.Close()
		w.file = nil
	}
}
