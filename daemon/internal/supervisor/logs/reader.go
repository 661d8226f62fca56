package logs

import (
	"bufio"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"time"

	"rainband/daemon/internal/cluster"
)

const (
	followPause = 100 * time.Millisecond
	// roundLines keeps a flooded log from hiding the others while they are followed.
	roundLines = 2000
)

func matches(q cluster.LogQuery, line *cluster.LogLine) bool {
	return (q.Component == "" || q.Component == line.Component) && line.Time.After(q.Since)
}

// Read hands the chosen lines of every port to send in order of time, a few at a call. With Follow,
// it goes on until ctx ends.
func Read(ctx context.Context, dir string, query cluster.LogQuery, send func([]cluster.LogLine) error) error {
	reader := &reader{dir: dir, query: query, cursors: map[string]*cursor{}}
	defer reader.close()
	reader.discover()
	skip := reader.seekTail()
	for ctx.Err() == nil {
		lines := reader.round()
		skipped := min(skip, len(lines))
		if skip -= skipped; skipped < len(lines) {
			if err := send(lines[skipped:]); err != nil {
				return err
			}
		}
		if len(lines) < roundLines {
			if !query.Follow {
				return nil
			}
			select {
			case <-ctx.Done():
			case <-time.After(followPause):
			}
		}
		reader.discover()
	}
	return ctx.Err()
}

type reader struct {
	dir     string
	query   cluster.LogQuery
	cursors map[string]*cursor
}

func (r *reader) discover() {
	ports, _ := os.ReadDir(r.dir) // a topology that has not run here has none
	for _, port := range ports {
		if r.cursors[port.Name()] != nil {
			continue
		}
		found := &cursor{dir: filepath.Join(r.dir, port.Name()), query: r.query}
		if existing := segments(found.dir); !r.query.Follow && len(existing) > 0 {
			found.last = existing[len(existing)-1]
		}
		r.cursors[port.Name()] = found
	}
}

// seekTail passes over the segments that the tail cannot reach, and returns how many lines remain before it.
func (r *reader) seekTail() (skip int) {
	if r.query.Tail < 0 {
		return 0
	}
	total := 0
	for _, c := range r.cursors {
		count := 0
		for _, number := range slices.Backward(segments(c.dir)) {
			probe := &cursor{dir: c.dir, query: r.query, number: number - 1, last: number}
			for ; probe.peek() != nil; probe.head = nil {
				count++
			}
			probe.close()
			if c.number = number - 1; count >= r.query.Tail {
				break
			}
		}
		total += count
	}
	return max(total-r.query.Tail, 0)
}

// round merges up to roundLines of the lines that are there now.
func (r *reader) round() (lines []cluster.LogLine) {
	var unread []*cursor
	for _, c := range r.cursors {
		if c.peek() != nil {
			unread = append(unread, c)
		}
	}
	for len(unread) > 0 && len(lines) < roundLines {
		oldest := slices.MinFunc(unread, func(a, b *cursor) int { return a.head.Time.Compare(b.head.Time) })
		lines = append(lines, *oldest.head)
		if oldest.head = nil; oldest.peek() == nil {
			unread = slices.DeleteFunc(unread, func(c *cursor) bool { return c == oldest })
		}
	}
	return lines
}

func (r *reader) close() {
	for _, c := range r.cursors {
		c.close()
	}
}

// cursor reads one port's segments in turn.
type cursor struct {
	dir   string
	query cluster.LogQuery
	// number is the segment that is open, or was passed over. last, unless zero, is where to stop.
	number, last int
	file         *os.File
	lines        *bufio.Reader
	partial      []byte
	head         *cluster.LogLine
}

// peek returns the next line that matches, or nil if there is none yet.
func (c *cursor) peek() *cluster.LogLine {
	for c.head == nil {
		text, ok := c.nextLine()
		if !ok {
			return nil
		}
		// A line that a power cut has spoilt is passed over.
		if line := new(cluster.LogLine); json.Unmarshal(text, line) == nil && matches(c.query, line) {
			c.head = line
		}
	}
	return c.head
}

func (c *cursor) nextLine() ([]byte, bool) {
	for {
		if text, ok := c.readLine(); ok {
			return text, true
		}
		existing := segments(c.dir)
		at, _ := slices.BinarySearch(existing, c.number+1)
		if at == len(existing) || c.last != 0 && existing[at] > c.last {
			return nil, false
		}
		// The open segment may have grown just before its successor was made.
		if text, ok := c.readLine(); ok {
			return text, true
		}
		c.close()
		c.number = existing[at]
		if file, err := os.Open(segmentPath(c.dir, c.number)); err == nil {
			c.file, c.lines = file, bufio.NewReaderSize(file, 64<<10)
		}
	}
}

func (c *cursor) readLine() ([]byte, bool) {
	if c.file == nil {
		return nil, false
	}
	text, err := c.lines.ReadBytes('\n')
	if c.partial = append(c.partial, text...); err != nil {
		return nil, false
	}
	text, c.partial = c.partial, c.partial[:0]
	return text, true
}

func (c *cursor) close() {
	if c.file != nil {
		_ = c.file.Close()
	}
	c.file, c.partial = nil, nil
}
