// Package zookeeper is a [cluster.Store] on a ZooKeeper ensemble.
//
// The client library reconnects and renews expired sessions without saying so, and its calls can block
// for long. This package turns that into a series of links: each begins once the client has a session,
// has authenticated and owns the root, and ends on the first sign of trouble. Calls fail at once between
// links, and watches read everything again on each new one.
package zookeeper

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-zookeeper/zk"

	"rainband/daemon/internal/cluster"
	"rainband/multilang/formats"
)

const retryPause = 500 * time.Millisecond

// Options says how to reach ZooKeeper.
type Options struct {
	// Servers lists host:port pairs. Names are resolved on each attempt.
	Servers []string
	// Root is the absolute path under which all nodes lie.
	Root string
	// User and Password are the digest without which nobody can read or change those nodes.
	User, Password string
	// TLS is nil for plain TCP.
	TLS *tls.Config
	// SessionTimeout may be changed by the server, to between 2 and 20 of its ticks.
	SessionTimeout time.Duration
	// ConnectTimeout bounds the wait for the first link. With zero, Connect does not wait.
	ConnectTimeout time.Duration
	Log            *slog.Logger
}

type store struct {
	Options
	acl    []zk.ACL
	closed context.Context
	stop   context.CancelFunc
	done   chan struct{}
	// dialFailure is the last one, to explain a Connect that times out.
	dialFailure atomic.Pointer[error]
	// distrusted counts the dials in a row that have met an untrusted certificate.
	distrusted atomic.Int64

	mu      sync.Mutex // guards what follows
	link    *link      // nil between links
	refusal error      // why the last link could not begin, if trying again will not help
	changed chan struct{}
}

// link is one spell of being connected.
type link struct {
	conn    *zk.Conn
	alive   context.Context
	folders sync.Map // those known to exist
}

// Connect returns a client that keeps reconnecting until it is closed.
func Connect(ctx context.Context, options Options) (cluster.Store, error) {
	if err := checkOptions(options); err != nil {
		return nil, err
	}
	s := &store{
		Options: options,
		acl:     zk.DigestACL(zk.PermAll, options.User, options.Password),
		done:    make(chan struct{}),
		changed: make(chan struct{}),
	}
	s.closed, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	go s.maintain()
	if options.ConnectTimeout == 0 {
		return s, nil
	}
	waiting, cancel := context.WithTimeout(ctx, options.ConnectTimeout)
	defer cancel()
	_, err := s.await(waiting)
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("%w: no answer from ZooKeeper at %s within %s; check storm.zookeeper.servers, "+
			"or use `rainband dev`, which needs none", cluster.ErrUnavailable, strings.Join(s.Servers, ", "), options.ConnectTimeout)
		if cause := s.dialFailure.Load(); cause != nil {
			err = errors.Join(err, *cause)
		}
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *store) Close() error {
	s.stop()
	<-s.done
	return nil
}

func (s *store) Connected(ctx context.Context) (<-chan struct{}, error) {
	l, err := s.await(ctx)
	if err != nil {
		return nil, err
	}
	return l.alive.Done(), nil
}

func (s *store) state() (*link, <-chan struct{}, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.link != nil && s.link.alive.Err() == nil {
		return s.link, s.changed, nil
	}
	return nil, s.changed, s.refusal
}

func (s *store) setState(l *link, refusal error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.link, s.refusal = l, refusal
	close(s.changed)
	s.changed = make(chan struct{})
}

func (s *store) await(ctx context.Context) (*link, error) {
	for {
		l, changed, refusal := s.state()
		if l != nil || refusal != nil {
			return l, refusal
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-s.closed.Done():
			return nil, cluster.ErrUnavailable
		}
	}
}

func (s *store) maintain() {
	defer close(s.done)
	for s.closed.Err() == nil {
		sessions := make(chan context.Context, 1)
		conn, _, err := zk.Connect(s.Servers, s.SessionTimeout,
			zk.WithHostProvider(&hostNames{}), zk.WithDialer(s.dial), zk.WithEventCallback(s.reportSessions(sessions)),
			zk.WithLogger(debugLog{s.Log}), zk.WithLogInfo(false))
		if err != nil {
			s.setState(nil, err)
			return
		}
		s.follow(conn, sessions)
		conn.Close()
	}
}

// reportSessions returns a callback that sends a context for each spell with a session. It takes the
// place of the library's event channel, which drops events.
func (s *store) reportSessions(sessions chan context.Context) zk.EventCallback {
	end := func() {}
	return func(event zk.Event) {
		if event.Type != zk.EventSession {
			return
		}
		end()
		if event.State == zk.StateHasSession {
			var alive context.Context
			alive, end = context.WithCancel(s.closed)
			cluster.Offer(sessions, alive)
		}
	}
}

// follow makes a link of each session. It returns after a long spell with none: a server that lost its
// data refuses a client that has seen more than it has, and only a new client gets in.
func (s *store) follow(conn *zk.Conn, sessions <-chan context.Context) {
	authenticate := sync.OnceValue(func() error { return conn.AddAuth("digest", []byte(s.User+":"+s.Password)) })
	for {
		select {
		case alive := <-sessions:
			if authenticate() != nil {
				return // the library repeats only credentials that were accepted once
			}
			s.hold(&link{conn: conn, alive: alive})
		case <-time.After(2 * s.SessionTimeout):
			return
		case <-s.closed.Done():
			return
		}
	}
}

// hold publishes a link once the root is ours, and returns when the link has ended.
func (s *store) hold(l *link) {
	for l.alive.Err() == nil {
		err := translate(s.claimRoot(l.conn))
		if err == nil {
			s.Log.Info("connected to ZooKeeper", "server", l.conn.Server())
			s.setState(l, nil)
			<-l.alive.Done()
			if s.closed.Err() == nil {
				s.Log.Warn("lost ZooKeeper; reconnecting")
			}
			return
		}
		if errors.Is(err, cluster.ErrDenied) {
			s.setState(nil, fmt.Errorf("ZooKeeper refuses %s: %w; copy that cluster's credential here, "+
				"or choose another storm.zookeeper.root", s.Root, err))
		} else if formats.IsNewer(err) {
			s.setState(nil, err)
		}
		select {
		case <-l.alive.Done():
		case <-time.After(retryPause):
		}
	}
}
