// Package gate stands before every port, so that no number of silent, slow or senseless clients keeps another out.
//
// A connection starts as a stranger. Its server calls [Admit] or [Await] once it has shown a credential or, where
// none is needed, has said something that makes sense. Strangers and admitted connections have separate limits, so
// strangers never take the place of a client. A newcomer who finds either full takes the place of the connection
// that the server has been waiting for longest. One that the server is working for is never closed.
package gate

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"rainband/daemon/internal/lograte"
)

const (
	// GreetingTimeout is how long a client has to present its credential, or the head of a request.
	GreetingTimeout = 10 * time.Second
	// maxStrangers is the least room for connections that have not been admitted.
	maxStrangers = 1024
	// memberConnections allows for two from each worker of the largest topology, twice over.
	memberConnections = 16384
	// grace is how long a connection may keep the server waiting before it can lose its place.
	grace = time.Second
	// logBytesPerSecond bounds what clients can make a port log.
	logBytesPerSecond = 1 << 10
	retryPause        = 100 * time.Millisecond
)

// Limit is how many connections a port admits at once.
type Limit struct {
	Connections int
	// Setting names what raises the limit, if anything does. Strangers then get as much room.
	Setting string
}

// Members is the limit of a port for the holders of the cluster's credential.
var Members = Limit{Connections: memberConnections}

// open counts the gates of this process, which share its descriptors.
var open atomic.Int64

// Gate is a listener. TLS goes around it.
type Gate struct {
	net.Listener
	// Log is for what clients cause. It leaves lines out rather than be flooded.
	Log *slog.Logger

	limit       Limit
	descriptors int
	closed      chan struct{}
	closing     sync.Once

	mu                  sync.Mutex
	strangers, admitted pool
}

// New guards a TCP listener, which it will close.
func New(listener net.Listener, limit Limit, log *slog.Logger) *Gate {
	descriptors := syscall.Rlimit{Cur: 1 << 30}
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &descriptors) // it fails only on a bad argument
	open.Add(1)
	return &Gate{
		Listener: listener, Log: limited(log),
		limit: limit, descriptors: int(min(descriptors.Cur, 1<<30)), closed: make(chan struct{}),
		strangers: newPool(), admitted: newPool(),
	}
}

func limited(log *slog.Logger) *slog.Logger {
	return lograte.New(log, logBytesPerSecond, "the limit on what the clients of a port cause").Logger()
}

// Accept returns a stranger. It fails only once the gate is closed.
func (g *Gate) Accept() (net.Conn, error) {
	for {
		accepted, err := g.Listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return nil, err
		}
		if err == nil {
			return g.enter(accepted)
		}
		g.Log.Warn("cannot accept a connection: " + err.Error()) // such as a shortage of descriptors, which passes
		time.Sleep(retryPause)
	}
}

// Close stops listening. Connections stay open.
func (g *Gate) Close() error {
	g.closing.Do(func() { open.Add(-1); close(g.closed) })
	return g.Listener.Close()
}

// share is this gate's part of a fraction of the descriptors. Strangers get a quarter and the admitted half, which
// leaves a quarter for files and children.
func (g *Gate) share(fraction int) int {
	return max(g.descriptors/fraction/int(max(open.Load(), 1)), 1)
}

// enter waits for room among the strangers. Later callers wait in the system's queue.
func (g *Gate) enter(accepted net.Conn) (net.Conn, error) {
	room := maxStrangers
	if g.limit.Setting != "" {
		room = max(room, g.limit.Connections)
	}
	room = min(room, g.share(4))
	// However little room there is, the queue then moves by maxStrangers in each grace.
	patience := min(grace*time.Duration(room)/maxStrangers, grace)
	c := &conn{Conn: accepted, gate: g}
	for {
		c.rest()
		placed, ousted, vacancy := g.place(c, &g.strangers, room, patience)
		if ousted != nil {
			g.Log.Warn(fmt.Sprintf("closed the silent connection from %s: over %d on %s have yet to be admitted", ousted.RemoteAddr(), room, g.Addr()))
			ousted.reset()
		}
		if placed {
			return c, nil
		}
		select {
		case <-vacancy:
		case <-time.After(patience / 10):
		case <-g.closed:
			return nil, errors.Join(net.ErrClosed, accepted.Close())
		}
	}
}

// place moves a connection into a pool, if need be in place of one that has kept the server waiting for patience,
// which the caller must close. Failing that, vacancy says when to try again.
func (g *Gate) place(c *conn, into *pool, room int, patience time.Duration) (placed bool, ousted *conn, vacancy <-chan struct{}) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if c.pool == into || c.gone {
		return true, nil, nil
	}
	if len(into.conns) >= room {
		if ousted = into.idlest(patience); ousted == nil {
			return false, nil, into.awaitVacancy()
		}
		ousted.moveTo(nil)
	}
	c.moveTo(into)
	return true, ousted, nil
}

// admit returns why there is no room, if there is none.
func (g *Gate) admit(c *conn) (vacancy <-chan struct{}, _ error) {
	room, raise := g.limit.Connections, g.limit.Setting
	if share := g.share(2); share < room {
		room, raise = share, "the limit on open files, `ulimit -Hn`"
	}
	placed, ousted, vacancy := g.place(c, &g.admitted, room, grace)
	if ousted != nil {
		_ = ousted.Close()
	}
	switch {
	case placed:
		c.admitted.Store(true)
		return nil, nil
	case raise == "":
		return vacancy, fmt.Errorf("%s is serving its limit of %d connections", g.Addr(), room)
	}
	return vacancy, fmt.Errorf("%s is serving its limit of %d connections; raise %s", g.Addr(), room, raise)
}

// pool is a set of connections. It is guarded by its gate's mu.
type pool struct {
	conns   map[*conn]struct{}
	vacancy chan struct{} // nil while nobody waits
}

func newPool() pool { return pool{conns: map[*conn]struct{}{}} }

func (p *pool) awaitVacancy() <-chan struct{} {
	if p.vacancy == nil {
		p.vacancy = make(chan struct{})
	}
	return p.vacancy
}

func (p *pool) remove(c *conn) {
	if delete(p.conns, c); p.vacancy != nil {
		close(p.vacancy)
		p.vacancy = nil
	}
}

// idlest returns the connection that has kept the server waiting longest, if that is for patience or more.
func (p *pool) idlest(patience time.Duration) (found *conn) {
	earliest := now() - int64(patience)
	for c := range p.conns {
		if since, waiting := c.waitingSince(); waiting && since <= earliest {
			found, earliest = c, since
		}
	}
	return found
}
