// Package ui serves the web page, and behind the same guard the endpoints for programs.
//
// The page is static and holds no data. Everything else needs a bearer token, so no request of a browser
// carries authority by itself. The page shows users' text only as text nodes, and its policy forbids the rest.
package ui

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"embed"
	"errors"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"sync/atomic"
	"syscall"
	"time"

	"rainband/daemon/internal/auth"
	"rainband/daemon/internal/gate"
	"rainband/daemon/internal/hostport"
	"rainband/daemon/internal/observe"
	"rainband/daemon/internal/observe/endpoints"
)

//go:embed web/*.html web/*.css web/*.js web/*.svg
var files embed.FS

// Options says where a server listens, and whom it lets in.
type Options struct {
	// Listen is the address to bind, and Host the name in the link.
	Listen, Host string
	// Names lists further names by which the server may be reached.
	Names []string
	// Port is given up for any free one if it is taken, unless Insist is set.
	Port   int
	Insist bool
	// Certificate turns TLS on. It is needed beyond loopback.
	Certificate *tls.Certificate
	// Token, if set, is accepted besides the key of the link.
	Token string
	// NoPage leaves out the web page, for a server that only programs use.
	NoPage bool
	Log    *slog.Logger
}

// Server is a listening web server.
type Server struct {
	http *http.Server
	url  url.URL
	// key is in the link. It dies with the process, so whatever takes the port later gains nothing by it.
	key   string
	shown atomic.Pointer[view]
}

// view serves one source, until its context ends.
type view struct {
	ctx     context.Context
	handler http.Handler
}

// Start listens, and serves until Close. It has no data until Show.
func Start(options Options) (*Server, error) {
	if options.Certificate == nil && !hostport.IsLoopback(options.Listen) {
		return nil, errors.New("the web UI needs a certificate to listen beyond loopback")
	}
	listener, err := listen(options)
	if err != nil {
		return nil, err
	}
	listener = gate.New(listener, gate.Limit{Connections: maxConnections}, options.Log)
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	s := &Server{key: rand.Text(), url: url.URL{Scheme: "http", Host: net.JoinHostPort(options.Host, port), Path: "/"}}
	if options.Certificate != nil {
		s.url.Scheme = "https"
		listener = tls.NewListener(listener, &tls.Config{
			MinVersion: tls.VersionTLS13, Certificates: []tls.Certificate{*options.Certificate}, NextProtos: []string{"h2", "http/1.1"},
		})
	}
	s.http = gate.NewServer(s.routes(options), options.Log)
	go func() { _ = s.http.Serve(listener) }() // It retries until Close.
	return s, nil
}

func listen(options Options) (net.Listener, error) {
	listener, err := auth.ListenTCP(hostport.Join(options.Listen, options.Port))
	if errors.Is(err, syscall.EADDRINUSE) && !options.Insist {
		options.Log.Info("the web UI's usual port is taken, so it takes another; set ui.port to choose one", "taken", options.Port)
		return auth.ListenTCP(net.JoinHostPort(options.Listen, "0"))
	}
	return listener, err
}

func (s *Server) routes(options Options) http.Handler {
	mux := http.NewServeMux()
	if !options.NoPage {
		routePage(mux)
	}
	mux.Handle("/", sameSite(withToken(gate.Admitted(http.HandlerFunc(s.serveData)), s.key, options.Token)))
	return hardened(knownHost(mux, append([]string{options.Host}, options.Names...)))
}

func routePage(mux *http.ServeMux) {
	page, _ := fs.Sub(files, "web")
	static := http.FileServerFS(page)
	mux.Handle("GET /{$}", static)
	entries, _ := fs.ReadDir(page, ".")
	for _, entry := range entries {
		mux.Handle("GET /"+entry.Name(), static)
	}
}

// Show serves a source until ctx ends, which also ends the requests that use it.
func (s *Server) Show(ctx context.Context, source observe.Source) {
	mux := http.NewServeMux()
	mux.Handle("/ui/", pageRoutes(source))
	mux.Handle("/", endpoints.Handler(source))
	s.Serve(ctx, mux)
}

// Serve is Show for any handler.
func (s *Server) Serve(ctx context.Context, handler http.Handler) { s.shown.Store(&view{ctx, handler}) }

func (s *Server) serveData(w http.ResponseWriter, r *http.Request) {
	shown := s.shown.Load()
	if shown == nil || shown.ctx.Err() != nil {
		http.Error(w, "nothing is running at the moment", http.StatusServiceUnavailable)
		return
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(shown.ctx, cancel)()
	shown.handler.ServeHTTP(w, r.WithContext(ctx))
}

// URL returns the page's address, which is no secret.
func (s *Server) URL() string { return s.url.String() }

// Link returns an address that signs in. Browsers keep its key out of requests and referrers.
func (s *Server) Link() string { return s.URL() + "#key=" + s.key }

// Close stops the server. It gives answers that are under way, such as that to a kill, a moment to leave.
func (s *Server) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), 250*time.Millisecond)
	defer cancel()
	if s.http.Shutdown(ctx) != nil {
		_ = s.http.Close()
	}
}
