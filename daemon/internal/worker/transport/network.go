// Package transport carries frames between workers over ZeroMQ PUSH/PULL, under mutual TLS.
//
// Two workers share a session of two connections, one for each direction. The worker with the lower
// name dials both. A fault on either ends the session at both ends, and nothing queued for one session
// enters the next. That is what lets a worker treat PeerDown as "everything in flight is lost".
//
// A frame is one ZeroMQ message. A long one that is not urgent is cut into two-part messages (the
// frame's size, and a piece of it), so that urgent frames can pass between them.
//
// The package dials and listens itself, and uses zmq4 only for the protocol on each connection:
// zmq4's own sockets lose messages silently when a peer dies, and have no working security.
package transport

import (
	"context"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"rainband/daemon/internal/auth"
	"rainband/daemon/internal/gate"
	"rainband/daemon/internal/worker"
)

// Options describes one worker's end of the network.
type Options struct {
	// Self is this worker's name as a peer.
	Self string
	// Realm names the topology and its generation. Workers of different realms refuse each other.
	Realm      string
	Credential *auth.Credential
	// MaxFrameBytes limits a frame. A longer one ends the session.
	MaxFrameBytes int
	// Timeout is how long a peer may be silent before it counts as down.
	Timeout time.Duration
	Log     *slog.Logger
}

// Network is a [worker.Network].
type Network struct {
	options  Options
	listener net.Listener
	receiver worker.Receiver
	ctx      context.Context // ends on Close
	cancel   context.CancelFunc
	running  sync.WaitGroup

	changing sync.Mutex // held to replace peers
	peers    atomic.Pointer[map[string]*peer]
}

// New returns a network that takes its connections from a plain TCP listener, which it will close.
func New(listener net.Listener, options Options) *Network {
	network := &Network{options: options, listener: gate.New(listener, gate.Members, options.Log)}
	network.ctx, network.cancel = context.WithCancel(context.Background())
	network.peers.Store(&map[string]*peer{})
	return network
}

// Start begins to accept peers. It must precede SetPeers.
func (n *Network) Start(receiver worker.Receiver) {
	n.receiver = receiver
	n.running.Go(n.accept)
}

// SetPeers gives the address of each peer, by name. Every other name is refused from then on, and a
// peer that was dropped has had its PeerDown by the time it returns.
func (n *Network) SetPeers(addresses map[string]string) {
	n.changing.Lock()
	defer n.changing.Unlock()
	peers := map[string]*peer{}
	for name, old := range *n.peers.Load() {
		if addresses[name] == old.address {
			peers[name] = old
		} else {
			old.drop()
		}
	}
	var added []*peer
	for name, address := range addresses {
		if peers[name] == nil && name != n.options.Self {
			peers[name] = newPeer(n, name, address)
			added = append(added, peers[name])
		}
	}
	n.peers.Store(&peers)
	for _, fresh := range added { // only now, since its PeerUp may call Send
		go fresh.run()
	}
}

// Send implements [worker.Network].
func (n *Network) Send(name string, frame []byte, urgent bool) {
	if to := (*n.peers.Load())[name]; to != nil {
		if queue := to.queue.Load(); queue != nil {
			queue.push(frame, urgent)
		}
	}
}

// Close ends every session and frees the port.
func (n *Network) Close() {
	n.cancel()
	_ = n.listener.Close()
	n.SetPeers(nil)
	n.running.Wait()
}

func (n *Network) accept() {
	for {
		conn, err := n.listener.Accept()
		if err != nil { // only once it is closed
			return
		}
		// A silent caller must not hold up the others.
		n.running.Go(func() {
			if err := n.answer(conn); err != nil {
				_ = conn.Close()
				n.options.Log.Debug("refused a connection", "from", conn.RemoteAddr(), "error", err)
			}
		})
	}
}

func pause(ctx context.Context, length time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
}
