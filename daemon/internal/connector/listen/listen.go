// Package listen opens the port of a built-in, and decides who may use it.
package listen

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"strings"
	"syscall"
	"time"

	"rainband/daemon/internal/connector"
	"rainband/daemon/internal/gate"
	"rainband/daemon/internal/hostport"
	"rainband/multilang/component"
)

const (
	// handover is how long the previous life of a task may take to give its port up.
	handover     = time.Second
	handoverPoll = 20 * time.Millisecond

	connectionsOption  = "max_connections"
	defaultConnections = 1024
)

// Pinned is [component.Builtin.Pinned] for a listener.
const Pinned = "its clients know its address"

// OneTask is [component.Builtin.OneTask] for a listener.
func OneTask(component.Options) string { return "it has one address" }

// Options declares a listener. required is false where the component can do without one.
func Options(required bool) []component.Option {
	return []component.Option{
		{Name: "listen", Type: component.Text, Required: required, Help: "`HOST:PORT`, or a port on 127.0.0.1."},
		{Name: "token", Type: component.Text, Secret: true, Help: "What clients must present. Needed beyond loopback."},
		{Name: "anonymous", Type: component.Boolean, Default: false, Help: "Listen beyond loopback with no token."},
		{Name: "tls_cert", Type: component.Text, Help: "A PEM file with the certificate chain, to serve TLS."},
		{Name: "tls_key", Type: component.Text, Help: "A PEM file with its private key."},
		{Name: connectionsOption, Type: component.Integer, Default: defaultConnections, Help: "How many [connections](limits.md#ports) are served at once."},
	}
}

// Address returns HOST:PORT for that, or for a bare port on loopback.
func Address(text string) (string, error) {
	host, port, err := net.SplitHostPort(text)
	if err != nil {
		host, port = "127.0.0.1", text
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return "", errors.New("an address must be HOST:PORT or a port, such as 127.0.0.1:8080 or 8080")
	}
	return net.JoinHostPort(host, port), nil
}

// Check reports what is wrong with a listener's options.
func Check(with component.Options) error {
	_, hasToken := with["token"]
	_, hasLimit := with[connectionsOption]
	switch token := with.Text("token"); {
	case hasLimit && with.Int(connectionsOption) < 1:
		return errors.New(connectionsOption + " must be more than 0")
	case hasToken && token == "":
		return errors.New("token is empty")
	case strings.TrimSpace(token) != token || strings.ContainsAny(token, "\r\n"):
		return errors.New("token has a line break, or space at one end")
	case (with.Text("tls_cert") == "") != (with.Text("tls_key") == ""):
		return errors.New("tls_cert and tls_key go together")
	case connector.FromEnvironment(with.Text("listen")):
		return nil
	}
	address, err := Address(with.Text("listen"))
	if IsExposed(with) {
		return fmt.Errorf("anybody who can reach %s could use it; add token: ${env:NAME}, or anonymous: true if that is meant", address)
	}
	return err
}

// IsExposed reports whether a listener would be open to other machines without anybody having said so.
func IsExposed(with component.Options) bool {
	address, err := Address(with.Text("listen"))
	return err == nil && !hostport.IsLoopback(address) && with.Text("token") == "" && !with.Bool("anonymous")
}

// Port is an open listener.
type Port struct {
	net.Listener
	// Log is for what clients cause, and cannot be flooded.
	Log      *slog.Logger
	token    string
	loopback bool
}

// Open checks the options again, now that the environment has filled them, and listens.
func Open(ctx context.Context, task *component.Task, with component.Options) (*Port, error) {
	connections := cmp.Or(int(with.Int(connectionsOption)), defaultConnections)
	return OpenWithin(ctx, task, with, gate.Limit{Connections: connections, Setting: connectionsOption})
}

// OpenWithin is Open for a port whose limit is not among its options.
func OpenWithin(ctx context.Context, task *component.Task, with component.Options, limit gate.Limit) (*Port, error) {
	if err := Check(with); err != nil {
		return nil, component.FatalError{Err: err}
	}
	address, err := Address(with.Text("listen"))
	if err != nil {
		return nil, component.FatalError{Err: err}
	}
	secure, err := loadTLS(task, with)
	if err != nil {
		return nil, err
	}
	listener, err := bind(ctx, address)
	if err != nil {
		return nil, err
	}
	guarded := gate.New(listener, limit, task.Log)
	if listener = guarded; secure != nil {
		listener = tls.NewListener(listener, secure)
	}
	task.Log.Info("listening on " + listener.Addr().String())
	return &Port{Listener: listener, Log: guarded.Log, token: with.Text("token"), loopback: hostport.IsLoopback(address)}, nil
}

func bind(ctx context.Context, address string) (net.Listener, error) {
	for deadline := time.Now().Add(handover); ; time.Sleep(handoverPoll) {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
		if !errors.Is(err, syscall.EADDRINUSE) || time.Now().After(deadline) || ctx.Err() != nil {
			return listener, err
		}
	}
}

func loadTLS(task *component.Task, with component.Options) (config *tls.Config, err error) {
	paths := []string{with.Text("tls_cert"), with.Text("tls_key")}
	if paths[0] == "" {
		return config, nil
	}
	for i, path := range paths {
		if strings.Contains(path, "-----BEGIN") { // the error for a missing file would show it
			return nil, component.FatalError{Err: errors.New("tls_cert and tls_key are paths of files, not their content")}
		}
		paths[i] = connector.Path(task, path)
	}
	certificate, err := tls.LoadX509KeyPair(paths[0], paths[1])
	if err != nil {
		return nil, fmt.Errorf("cannot load tls_cert and tls_key: %w", err)
	}
	return &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}, nil
}

// HasToken reports whether clients must present one.
func (p *Port) HasToken() bool { return p.token != "" }

// Accepts reports whether a client has presented the token, in time that does not depend on it.
func (p *Port) Accepts(token string) bool {
	want, got := sha256.Sum256([]byte(p.token)), sha256.Sum256([]byte(token))
	return subtle.ConstantTimeCompare(want[:], got[:]) == 1
}
