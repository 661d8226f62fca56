package sse

import (
	"sort"
	"sync"
)

const (
	// ringBytes is how far behind a client may fall before it misses events.
	ringBytes = 8 << 20
	// chunkOverhead is roughly what a chunk costs beyond its text.
	chunkOverhead = 64
)

// chunk is consecutive events, a line each. It is never modified.
type chunk struct {
	first, end int64
	text       []byte
}

// ring holds the latest events, numbered from 0. Each client reads at its own pace, and adding waits for none.
type ring struct {
	mutex  sync.Mutex
	chunks []chunk
	size   int
	end    int64
	// grown is closed by the next add. It is nil while nobody waits.
	grown chan struct{}
}

func (r *ring) add(text []byte, count int) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.chunks = append(r.chunks, chunk{first: r.end, end: r.end + int64(count), text: text})
	r.end, r.size = r.end+int64(count), r.size+len(text)+chunkOverhead
	for r.size > ringBytes && len(r.chunks) > 1 {
		r.size -= len(r.chunks[0].text) + chunkOverhead
		r.chunks[0] = chunk{}
		r.chunks = r.chunks[1:]
	}
	if r.grown != nil {
		close(r.grown)
		r.grown = nil
	}
}

// latest returns the number of the first of the last count events that are still held.
func (r *ring) latest(count int64) int64 {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if len(r.chunks) == 0 {
		return r.end
	}
	return max(r.end-count, r.chunks[0].first)
}

// from returns the chunk with event next, or else the oldest after it. If there is none yet, it returns a
// channel that is closed when there is.
func (r *ring) from(next int64) (chunk, <-chan struct{}) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if at := sort.Search(len(r.chunks), func(i int) bool { return r.chunks[i].end > next }); at < len(r.chunks) {
		return r.chunks[at], nil
	}
	if r.grown == nil {
		r.grown = make(chan struct{})
	}
	return chunk{}, r.grown
}
