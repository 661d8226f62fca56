package redis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/redis/go-redis/v9/maintnotifications"

	"rainband/daemon/internal/connector/remote"
	"rainband/multilang/component"
)

// replyTimeout is how long a server may be silent before its connection is given up.
const replyTimeout = 15 * time.Second

var (
	schemes = []string{"redis", "rediss", "unix"}
	// The library would write to stderr what the task reports anyway.
	silenceLibrary = sync.OnceFunc(logging.Disable)
)

// server is a client that never repeats a command by itself, and is closed when its context ends.
type server struct {
	*redis.Client
	place string
	// connections counts those ever made. While it stands still, the server is the same process.
	connections atomic.Int64
}

func connect(ctx context.Context, task *component.Task, with component.Options) (*server, error) {
	silenceLibrary()
	if err := remote.CheckURL(with.Text("url"), schemes...); err != nil {
		return nil, err
	}
	options, err := redis.ParseURL(with.Text("url"))
	if err != nil {
		return nil, remote.BadURL(schemes[0])
	}
	config, err := remote.TLSConfig(task, with, options.TLSConfig != nil)
	if err != nil {
		return nil, err
	}
	if config != nil {
		config.ServerName, _, _ = net.SplitHostPort(options.Addr) // ParseURL joined them.
		options.TLSConfig = config
	}
	options.Password = cmp.Or(with.Text("password"), options.Password)
	options.DialTimeout = cmp.Or(options.DialTimeout, remote.ConnectTimeout)
	options.ReadTimeout = cmp.Or(options.ReadTimeout, replyTimeout)
	options.MaxRetries, options.DialerRetries, options.Protocol = -1, 1, 2
	options.ContextTimeoutEnabled, options.DisableIdentity = true, true
	options.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}

	s := &server{place: "Redis at " + options.Addr}
	options.OnConnect = func(context.Context, *redis.Conn) error {
		s.connections.Add(1)
		return nil
	}
	s.Client = redis.NewClient(options)
	context.AfterFunc(ctx, s.disconnect) // The library does not notice a cancellation while it waits for a reply.
	if err := s.Ping(ctx).Err(); err != nil && !hasCode(err, "NOPERM") {
		s.disconnect()
		return nil, s.explain(err)
	}
	return s, nil
}

func (s *server) disconnect() { _ = s.Close() } // It fails only when repeated.

// hasCode reports whether the server answered with an error that starts with one of these words.
func hasCode(err error, codes ...string) bool {
	reply, ok := errors.AsType[redis.Error](err)
	return ok && slices.ContainsFunc(codes, func(code string) bool { return strings.HasPrefix(reply.Error(), code) })
}

// explain names the server in an error, and marks the error if it is no outage.
func (s *server) explain(err error) error {
	if err == nil {
		return nil
	}
	if hasCode(err, "MOVED", "ASK", "CROSSSLOT") {
		return remote.Lasting("%s is part of a Redis Cluster, which is not supported", s.place)
	}
	err = fmt.Errorf("%s: %w", s.place, err)
	passing := hasCode(err, "LOADING", "BUSY ", "OOM", "READONLY", "MASTERDOWN", "MISCONF", "NOREPLICAS", "TRYAGAIN", "UNBLOCKED", "ERR max number of clients")
	if hasCode(err, "") && !passing {
		return remote.LastingError{Err: err}
	}
	return err
}
