package gate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

const (
	maxHeaderBytes = 64 << 10
	idleTimeout    = 2 * time.Minute
	// bodyTimeout is how long the body of a request may take to arrive, except from a member.
	bodyTimeout = time.Minute
)

type connKey struct{}

// NewServer returns a server for a [Gate]. Its handler must pass each request that it has authorised through [Admitted].
func NewServer(handler http.Handler, log *slog.Logger) *http.Server {
	return newServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength != 0 { // net/http lifts the deadline at the end of the body
			_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(bodyTimeout))
		}
		handler.ServeHTTP(w, r)
	}), log)
}

// NewMemberServer is NewServer for a port under mutual TLS, where every request is authorised.
func NewMemberServer(handler http.Handler, log *slog.Logger) *http.Server {
	return newServer(Admitted(handler), log)
}

func newServer(handler http.Handler, log *slog.Logger) *http.Server {
	return &http.Server{
		Handler: handler, ReadHeaderTimeout: GreetingTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: maxHeaderBytes,
		ErrorLog: slog.NewLogLogger(serverLog{limited(log).Handler()}, slog.LevelWarn),
		ConnContext: func(ctx context.Context, accepted net.Conn) context.Context {
			return context.WithValue(ctx, connKey{}, unwrap(accepted))
		},
	}
}

// serverLog passes over the handshakes of clients that only came and went, as those of a load balancer do.
type serverLog struct{ slog.Handler }

func (l serverLog) Handle(ctx context.Context, record slog.Record) error {
	for _, ending := range []string{io.EOF.Error(), net.ErrClosed.Error(), "i/o timeout", "connection reset by peer"} {
		if strings.HasSuffix(record.Message, ending) {
			return nil
		}
	}
	return l.Handler.Handle(ctx, record)
}

// Admitted gives a request's connection a place, or answers 503. The connection can lose its place between
// requests, and while the server waits for it to send a body or take an answer.
func Admitted(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c, _ := r.Context().Value(connKey{}).(*conn)
		if c == nil {
			next.ServeHTTP(w, r)
			return
		}
		c.answering.Store(true)
		c.work.Add(1)
		c.rest()
		defer func() { c.rest(); c.work.Add(-1) }()
		if !c.admitted.Load() && !admitRequest(w, c) {
			return
		}
		if r.ContentLength != 0 {
			r = r.WithContext(r.Context()) // a copy, since net/http goes by the type of the original's body
			r.Body = awaitedBody{r.Body, c}
		}
		next.ServeHTTP(w, r)
	})
}

func admitRequest(w http.ResponseWriter, c *conn) bool {
	_, err := c.gate.admit(c)
	if err != nil {
		c.gate.Log.Warn("refused a request: " + err.Error())
		w.Header().Set("Retry-After", "1")
		w.Header().Set("Connection", "close")
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
	}
	return err == nil
}

// awaitedBody counts a wait for it from the start of its request, so that a trickle does not pass for work.
type awaitedBody struct {
	io.ReadCloser
	conn *conn
}

func (b awaitedBody) Read(into []byte) (int, error) {
	b.conn.work.Add(-1)
	defer b.conn.work.Add(1)
	return b.ReadCloser.Read(into)
}

// Body returns a request's body, which fails past limit bytes with an error that says so.
func Body(r *http.Request, limit int64) io.Reader {
	return limitedBody{http.MaxBytesReader(nil, r.Body, limit), limit, r.ContentLength > limit}
}

type limitedBody struct {
	body     io.Reader
	limit    int64
	tooLarge bool // by its header
}

func (b limitedBody) Read(into []byte) (count int, err error) {
	if !b.tooLarge {
		count, err = b.body.Read(into)
	}
	if _, over := errors.AsType[*http.MaxBytesError](err); over || b.tooLarge {
		err = fmt.Errorf("the request's body is over the limit of %s", humanize.IBytes(uint64(b.limit)))
	}
	return count, err
}

// DecodeJSON reads a body of up to limit bytes. The error for an empty one is [io.EOF].
func DecodeJSON(r *http.Request, limit int64, into any) error {
	body := Body(r, limit)
	err := json.NewDecoder(body).Decode(into)
	_, _ = io.Copy(io.Discard, body) // or the refusal of a body that is still arriving may be lost in a reset
	return err
}
