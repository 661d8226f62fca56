package worker

import (
	"maps"
	"slices"
	"sync"
	"time"

	"rainband/daemon/internal/worker/checkpoint"
)

// busyLapse is how long a peer counts as busy after saying so. It says so several times as often.
const busyLapse = 2 * time.Second

// connection is one spell of contact with a peer. Credit does not carry over to the next.
type connection struct {
	peer string
	// mail gathers the pieces of a long message. It belongs to Receive.
	mail []byte
}

// peers is what a worker knows about the others.
type peers struct {
	changed signal

	mu    sync.Mutex
	homes map[int]string // of the tasks that are elsewhere
	up    map[string]*connection
	// dropped marks peers for which frames may have been lost. Whatever those frames carried belongs
	// to trees that are open when contact resumes, so all trees are failed then.
	dropped             map[string]bool
	busyHeard, busyTold time.Time
	met                 bool
}

func newPeers() peers {
	return peers{changed: newSignal(), up: map[string]*connection{}, dropped: map[string]bool{}}
}

// SetPeers says which peer runs each task that is elsewhere.
func (w *Worker) SetPeers(homes map[int]string) {
	p := &w.peers
	p.mu.Lock()
	f, before := w.flow.Load(), p.homes
	p.homes = maps.Clone(homes)
	maps.DeleteFunc(p.homes, func(task int, _ string) bool { return w.local[task] != nil })
	unchanged := maps.Equal(before, p.homes)
	moved := p.dropped[""]
	delete(p.dropped, "")
	for task := range w.owners {
		if before[task] != p.homes[task] {
			f.resetCredit(task, p.up[p.homes[task]] == nil)
			moved = moved || before[task] != ""
		}
	}
	p.mu.Unlock()
	if !unchanged {
		f.resume(moved)
	}
}

// PeerUp implements [Receiver].
func (w *Worker) PeerUp(peer string) {
	f, dropped := w.setContact(peer, &connection{peer: peer})
	f.resume(dropped)
}

// PeerDown implements [Receiver].
func (w *Worker) PeerDown(peer string) {
	f, _ := w.setContact(peer, nil)
	f.loseEverywhere()
}

// setContact starts or ends a connection, and reports whether the flow lost frames before it.
func (w *Worker) setContact(peer string, conn *connection) (f *flow, dropped bool) {
	p := &w.peers
	p.mu.Lock()
	defer p.mu.Unlock()
	f, dropped = w.flow.Load(), p.dropped[peer]
	if p.dropped[peer] = conn == nil; conn == nil {
		delete(p.up, peer)
	} else {
		p.up[peer] = conn
	}
	for task, home := range p.homes {
		if home == peer {
			f.resetCredit(task, conn == nil)
		}
	}
	return f, dropped
}

func (f *flow) resetCredit(task int, shut bool) {
	if credit := f.credit[task]; credit != nil {
		credit[0].reset(shut)
		credit[1].reset(shut)
	}
}

// allUp reports whether every other task can be reached. It needs p.mu.
func (w *Worker) allUp() bool {
	p := &w.peers
	for _, home := range p.homes {
		if p.up[home] == nil {
			return false
		}
	}
	return len(p.homes)+len(w.local) >= len(w.owners)
}

// hasMetPeers reports whether every other task has been within reach. Input that starts sooner is replayed.
func (w *Worker) hasMetPeers() bool {
	w.peers.mu.Lock()
	defer w.peers.mu.Unlock()
	w.peers.met = w.peers.met || w.allUp()
	return w.peers.met
}

// awaitPeers waits until every other task can be reached, and reports false if the worker stopped first.
func (w *Worker) awaitPeers() bool {
	for {
		w.peers.mu.Lock()
		ready := w.allUp()
		w.peers.mu.Unlock()
		if ready {
			return true
		}
		select {
		case <-w.peers.changed:
		case <-w.stopping.Done():
			return false
		}
	}
}

// resume repeats what a new peer may have missed.
func (f *flow) resume(lost bool) {
	defer f.peers.changed.raise()
	defer f.changed.raise()
	if lost || f.rolledBack.Load() {
		f.loseEverywhere()
	}
	if f.exactlyOnce { // it has missed nothing, or there is a rollback
		return
	}
	for _, t := range f.tasks {
		t.repeatRequest()
		if marker := checkpoint.Marker(t.passed.Load()); marker != 0 {
			t.announce(marker)
		}
	}
}

// loseEverywhere gives up what every worker has under way, since any of it may have passed through here.
func (f *flow) loseEverywhere() {
	if f.exactlyOnce {
		f.rollBack("a worker was out of reach")
		return
	}
	f.loseAll()
	f.peers.mu.Lock()
	defer f.peers.mu.Unlock()
	f.broadcastLocked(frameLost)
	for _, home := range f.peers.homes {
		if f.peers.up[home] == nil {
			f.peers.dropped[home] = true
		}
	}
}

func (f *flow) broadcastLocked(kind byte) {
	for peer := range f.peers.up {
		f.options.Network.Send(peer, f.frame(kind, 0), true)
	}
}

func (f *flow) transmit(task int, frame []byte, urgent bool) {
	f.peers.mu.Lock()
	defer f.peers.mu.Unlock()
	f.transmitLocked(task, frame, urgent)
}

func (f *flow) transmitLocked(task int, frame []byte, urgent bool) {
	p := &f.peers
	repeated := !f.exactlyOnce && (frame[0] == frameMarker || frame[0] == frameMail) // by resume
	switch home := p.homes[task]; {
	case p.up[home] != nil:
		f.options.Network.Send(home, frame, urgent)
	case !repeated && f == f.flow.Load():
		p.dropped[home] = true
	}
}

// transmitMail sends a message of any size, in pieces that no other message comes between.
func (f *flow) transmitMail(task int, message mail) {
	text := message.encode()
	f.peers.mu.Lock()
	defer f.peers.mu.Unlock()
	left := len(text)
	for piece := range slices.Chunk(text, maxBatchBytes) {
		first := left == len(text)
		left -= len(piece)
		f.transmitLocked(task, append(f.frame(frameMail, len(piece)).flag(first).flag(left == 0), piece...), false)
	}
}

// transmitOn sends an urgent frame, unless its connection has ended.
func (f *flow) transmitOn(conn *connection, frame []byte) {
	p := &f.peers
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.up[conn.peer] == conn {
		f.options.Network.Send(conn.peer, frame, true)
	}
}

// shareBusy tells the peers if this worker has tuples, and reports whether any worker may have.
func (f *flow) shareBusy(busy bool) bool {
	p := &f.peers
	p.mu.Lock()
	defer p.mu.Unlock()
	if busy && time.Since(p.busyTold) > busyLapse/4 {
		p.busyTold = time.Now()
		f.broadcastLocked(frameBusy)
	}
	// While a peer is away nothing can be judged, and its return fails the trees anyway.
	return busy || time.Since(p.busyHeard) < busyLapse || !f.allUp()
}

// Receive implements [Receiver].
func (w *Worker) Receive(peer string, frame []byte) error {
	d := &decoder{data: frame}
	kind, epoch := d.take(1)[0], d.word()
	p := &w.peers
	p.mu.Lock()
	conn := p.up[peer]
	if kind == frameBusy {
		p.busyHeard = time.Now()
	}
	p.mu.Unlock()
	f := w.flow.Load()
	switch {
	case d.bad || conn == nil || (epoch > 0 && !w.exactlyOnce):
		return errBadFrame
	case epoch > f.epoch && !w.keeps():
		f = w.enter(epoch, nil)
	}
	if epoch != f.epoch {
		return nil
	}
	return f.apply(conn, kind, d)
}
