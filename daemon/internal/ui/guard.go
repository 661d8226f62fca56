package ui

import (
	"crypto/subtle"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"rainband/daemon/internal/gate"
	"rainband/daemon/internal/hostport"
)

// policy admits the page's own files and nothing else. With Trusted Types, no script can turn text into markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self' data:; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

const (
	maxBodyBytes   = 1 << 20
	maxConnections = 1024
)

func hardened(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", policy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		limited := *r
		limited.Body = io.NopCloser(gate.Body(r, maxBodyBytes))
		next.ServeHTTP(w, &limited)
	})
}

// knownHost refuses other people's names that have been pointed at this machine. Any port will do, for tunnels.
func knownHost(next http.Handler, names []string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host := (&url.URL{Host: r.Host}).Hostname()
		reached, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
		if !hostport.IsLoopback(host) && (reached == nil || !reached.IP.Equal(net.ParseIP(host))) &&
			!slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, host) }) {
			http.Error(w, "this server does not go by that name; if it should, add the name to rainband.ui.names", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// sameSite refuses what another site's page asks for, reads too. Only old browsers send Origin alone.
func sameSite(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		site, origin := r.Header.Get("Sec-Fetch-Site"), r.Header.Get("Origin")
		own := site == "same-origin" || site == "none" ||
			site == "" && slices.Contains([]string{"", "http://" + r.Host, "https://" + r.Host}, origin)
		if !own {
			http.Error(w, "requests from other sites are refused", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func withToken(next http.Handler, accepted ...string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		matches := func(token string) bool { return subtle.ConstantTimeCompare([]byte(token), []byte(given)) == 1 }
		if !strings.EqualFold(scheme, "Bearer") || given == "" || !slices.ContainsFunc(accepted, matches) {
			w.Header().Set("WWW-Authenticate", `Bearer realm="rainband"`)
			http.Error(w, "send the header `Authorization: Bearer TOKEN`; `rainband ui --token` prints the token", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}
