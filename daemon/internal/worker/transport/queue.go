package transport

import "sync"

// pieceBytes is the most that an urgent frame waits for, besides what is already written.
const pieceBytes = 1 << 20

// queue holds the unsent frames of one session. The workers' credit bounds it.
type queue struct {
	wake chan struct{}

	mu           sync.Mutex
	urgent, bulk lane
	// taken is how much of the first bulk frame has been popped.
	taken int
}

func newQueue() *queue { return &queue{wake: make(chan struct{}, 1)} }

func (q *queue) push(frame []byte, urgent bool) {
	q.mu.Lock()
	if urgent {
		q.urgent.push(frame)
	} else {
		q.bulk.push(frame)
	}
	q.mu.Unlock()
	select {
	case q.wake <- struct{}{}:
	default:
	}
}

// pop returns what to send next: a frame or a piece of one, and the size of that whole frame.
func (q *queue) pop() (piece []byte, size int, ok bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if frame, ok := q.urgent.first(); ok {
		q.urgent.advance()
		return frame, len(frame), true
	}
	frame, ok := q.bulk.first()
	if !ok {
		return nil, 0, false
	}
	piece = frame[q.taken:min(q.taken+pieceBytes, len(frame))]
	if q.taken += len(piece); q.taken == len(frame) {
		q.taken = 0
		q.bulk.advance()
	}
	return piece, len(frame), true
}

// lane is a first-in, first-out list that reuses its memory.
type lane struct {
	frames [][]byte
	head   int
}

func (l *lane) push(frame []byte) { l.frames = append(l.frames, frame) }

func (l *lane) first() ([]byte, bool) {
	if l.head == len(l.frames) {
		return nil, false
	}
	return l.frames[l.head], true
}

func (l *lane) advance() {
	l.frames[l.head] = nil
	if l.head++; 2*l.head >= len(l.frames) {
		left := copy(l.frames, l.frames[l.head:])
		clear(l.frames[left:])
		l.frames, l.head = l.frames[:left], 0
	}
}
