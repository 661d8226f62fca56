package zookeeper

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"regexp"
	"sync"
	"time"

	"rainband/daemon/internal/cluster"
)

// handshakeTimeout replaces the library's wait for a server's first answer, which is several session timeouts.
const handshakeTimeout = 3 * time.Second

var rootPattern = regexp.MustCompile(`^(/[\w-][\w.-]*)+$`)

func checkOptions(options Options) error {
	if !rootPattern.MatchString(options.Root) {
		return fmt.Errorf("storm.zookeeper.root is %q; it must be a path such as /rainband", options.Root)
	}
	if len(options.Servers) == 0 {
		return errors.New("storm.zookeeper.servers is empty")
	}
	if options.SessionTimeout <= 0 {
		return errors.New("storm.zookeeper.session.timeout must be above 0")
	}
	return nil
}

func (s *store) dial(network, address string, _ time.Duration) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(s.closed, handshakeTimeout)
	defer cancel()
	dial := new(net.Dialer).DialContext
	if s.TLS != nil {
		dial = (&tls.Dialer{Config: s.TLS}).DialContext
	}
	conn, err := dial(ctx, network, address)
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); !untrusted {
		s.distrusted.Store(0)
	} else if s.distrusted.Add(1) >= int64(len(s.Servers)) { // Waiting will not help.
		s.setState(nil, fmt.Errorf("%w: ZooKeeper at %s: %w", cluster.ErrUnavailable, address, err))
	}
	if err != nil {
		s.dialFailure.Store(&err)
		return nil, err
	}
	return &impatientConn{Conn: conn}, nil
}

// impatientConn shortens the first read deadline, which is that of the handshake.
type impatientConn struct {
	net.Conn
	first sync.Once
}

func (c *impatientConn) SetReadDeadline(deadline time.Time) error {
	c.first.Do(func() { deadline = time.Now().Add(handshakeTimeout) })
	return c.Conn.SetReadDeadline(deadline)
}

// hostNames hands the dialer names rather than addresses, so that they are resolved each time and one
// that does not resolve costs only its turn. The library calls it from one goroutine.
type hostNames struct {
	servers     []string
	next, tried int
}

func (h *hostNames) Init(servers []string) error {
	h.servers = servers
	return nil
}

func (h *hostNames) Len() int { return len(h.servers) }

func (h *hostNames) Next() (server string, pauseFirst bool) {
	server, pauseFirst = h.servers[h.next], h.tried > 0 && h.tried%len(h.servers) == 0
	h.next, h.tried = (h.next+1)%len(h.servers), h.tried+1
	return server, pauseFirst
}

func (h *hostNames) Connected() { h.tried = 0 }

// debugLog takes the library's messages, which come once a second while a server is down.
type debugLog struct{ log *slog.Logger }

func (d debugLog) Printf(format string, args ...any) { d.log.Debug(fmt.Sprintf(format, args...)) }
