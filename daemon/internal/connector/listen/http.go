package listen

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"rainband/daemon/internal/gate"
)

// closeTimeout is how long requests that are under way may take once the server is stopping.
const closeTimeout = time.Second

// Serve answers the requests that may use the port, until ctx ends, and closes it. Pages from origins
// may use it too. A request's context ends with ctx.
func (p *Port) Serve(ctx context.Context, log *slog.Logger, origins []string, handler http.Handler) error {
	server := gate.NewServer(p.guard(origins, gate.Admitted(handler)), log)
	server.BaseContext = func(net.Listener) context.Context { return ctx }
	result := make(chan error, 1)
	go func() { result <- server.Serve(p.Listener) }()
	select {
	case err := <-result:
		return errors.Join(err, server.Close())
	case <-ctx.Done():
	}
	closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), closeTimeout)
	defer cancel()
	if server.Shutdown(closing) != nil {
		_ = server.Close()
	}
	<-result
	return nil
}

func (p *Port) guard(origins []string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		invited := slices.Contains(origins, r.Header.Get("Origin"))
		if invited {
			w.Header().Set("Access-Control-Allow-Origin", r.Header.Get("Origin"))
			w.Header().Set("Access-Control-Allow-Headers", "Authorization, Last-Event-ID")
			w.Header().Set("Vary", "Origin")
		}
		switch {
		case invited && r.Method == http.MethodOptions:
			w.WriteHeader(http.StatusNoContent)
		case p.HasToken() && !p.Accepts(tokenOf(r)):
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "the token is missing or wrong; send Authorization: Bearer TOKEN, or add ?token=TOKEN", http.StatusUnauthorized)
		case !p.HasToken() && p.loopback && !isLocalName(r.Host):
			http.Error(w, "without a token, this port answers only to localhost or an IP address", http.StatusForbidden)
		case !p.HasToken() && !invited && isFromAnotherSite(r):
			http.Error(w, "a page from another origin may not use this port", http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func tokenOf(r *http.Request) string {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return token
	}
	return r.URL.Query().Get("token")
}

// isLocalName is false for a name that somebody else's DNS could have pointed at this machine.
func isLocalName(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	return name == "" || strings.EqualFold(name, "localhost") || net.ParseIP(name) != nil
}

// isFromAnotherSite reports whether a browser sent the request for some other page. Following a link does not count.
func isFromAnotherSite(r *http.Request) bool {
	if origin := r.Header.Get("Origin"); origin != "" {
		_, host, _ := strings.Cut(origin, "://")
		return host != r.Host || r.Method != http.MethodGet // no page that is served here writes
	}
	site := r.Header.Get("Sec-Fetch-Site")
	isLink := r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Dest") == "document"
	return (site == "cross-site" || site == "same-site") && !isLink
}
