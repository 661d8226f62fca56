package worker

import (
	"maps"
	"sync"
	"time"
)

// busyLapse is how long a peer counts as busy after saying so. It says so several times as often.
const busyLapse = 2 * time.Second

// connection is one spell of contact with a peer. Credit does not carry over to the next.
type connection struct{ peer string }

// peers is what a worker knows about the others.
type peers struct {
	mu    sync.Mutex
	homes map[int]string
	up    map[string]*connection
	// dropped marks peers for which frames may have been lost. Whatever those frames carried belongs
	// to trees that are open when contact resumes, so all trees are failed then.
	dropped             map[string]bool
	busyHeard, busyTold time.Time
}

// SetPeers says which peer runs each task that is elsewhere.
func (w *Worker) SetPeers(homes map[int]string) {
	p := &w.peers
	p.mu.Lock()
	before := p.homes
	p.homes = maps.Clone(homes)
	moved := false
	for task, credit := range w.windows {
		if !w.local[task] && before[task] != homes[task] {
			credit.reset(p.up[homes[task]] == nil)
		}
	}
	for task, old := range before {
		moved = moved || (!w.local[task] && old != homes[task])
	}
	moved = moved || p.dropped[""]
	delete(p.dropped, "")
	p.mu.Unlock()
	w.resume(moved)
}

// PeerUp implements [Receiver].
func (w *Worker) PeerUp(peer string) { w.resume(w.setContact(peer, &connection{peer})) }

// PeerDown implements [Receiver].
func (w *Worker) PeerDown(peer string) {
	w.setContact(peer, nil)
	w.loseEverywhere()
}

// setContact starts or ends a connection, and reports whether frames were lost before it.
func (w *Worker) setContact(peer string, conn *connection) (dropped bool) {
	p := &w.peers
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.up == nil {
		p.up = map[string]*connection{}
	}
	dropped = p.dropped[peer]
	if conn == nil {
		delete(p.up, peer)
		p.noteDropped(peer)
	} else {
		p.up[peer] = conn
		delete(p.dropped, peer)
	}
	for task, home := range p.homes {
		if credit := w.windows[task]; home == peer && credit != nil && !w.local[task] {
			credit.reset(conn == nil)
		}
	}
	return dropped
}

func (p *peers) noteDropped(peer string) {
	if p.dropped == nil {
		p.dropped = map[string]bool{}
	}
	p.dropped[peer] = true
}

// resume repeats the ends that a new peer may have missed.
func (w *Worker) resume(lost bool) {
	if lost {
		w.loseEverywhere()
	}
	for _, t := range w.tasks {
		if t.ended.Load() {
			t.announceEnd()
		}
	}
}

// loseEverywhere fails the open trees of every worker, since any of them may have passed through here.
func (w *Worker) loseEverywhere() {
	w.loseAll()
	w.broadcast(frameLost)
}

func (w *Worker) broadcast(kind byte) {
	p := &w.peers
	p.mu.Lock()
	defer p.mu.Unlock()
	for peer := range p.up {
		w.options.Network.Send(peer, []byte{kind}, true)
	}
	for task, home := range p.homes {
		if kind == frameLost && p.up[home] == nil && !w.local[task] {
			p.noteDropped(home)
		}
	}
}

func (w *Worker) transmit(task int, frame []byte, urgent bool) {
	p := &w.peers
	p.mu.Lock()
	defer p.mu.Unlock()
	switch home := p.homes[task]; {
	case p.up[home] != nil:
		w.options.Network.Send(home, frame, urgent)
	case frame[0] != frameEnd:
		p.noteDropped(home)
	}
}

// transmitOn sends an urgent frame, unless its connection has ended.
func (w *Worker) transmitOn(conn *connection, frame []byte) {
	p := &w.peers
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.up[conn.peer] == conn {
		w.options.Network.Send(conn.peer, frame, true)
	}
}

// shareBusy tells the peers if this worker has tuples, and reports whether any worker may have.
func (w *Worker) shareBusy(busy bool) bool {
	p := &w.peers
	p.mu.Lock()
	tell := busy && time.Since(p.busyTold) > busyLapse/4
	if tell {
		p.busyTold = time.Now()
	}
	// While a peer is away nothing can be judged, and its return fails the trees anyway.
	busy = busy || time.Since(p.busyHeard) < busyLapse
	for task, home := range p.homes {
		busy = busy || (p.up[home] == nil && !w.local[task])
	}
	p.mu.Unlock()
	if tell {
		w.broadcast(frameBusy)
	}
	return busy
}

// Receive implements [Receiver].
func (w *Worker) Receive(peer string, frame []byte) error {
	if len(frame) == 0 {
		return errBadFrame
	}
	p := &w.peers
	p.mu.Lock()
	conn := p.up[peer]
	if frame[0] == frameBusy {
		p.busyHeard = time.Now()
	}
	p.mu.Unlock()
	return w.apply(conn, frame)
}
