package auth

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"syscall"
	"time"

	"rainband/daemon/internal/gate"
)

// ErrWrong is wrapped by the error for a server that has another cluster's credential.
var ErrWrong = errors.New("wrong cluster credential")

const dialTimeout = 5 * time.Second

// ServerTLS admits only clients that hold the credential.
func (c *Credential) ServerTLS() *tls.Config {
	config := c.ClientTLS()
	config.ClientAuth, config.ClientCAs = tls.RequireAndVerifyClientCert, config.RootCAs
	config.SessionTicketsDisabled = true
	return config
}

// ClientTLS accepts only servers that hold the credential, at any address.
func (c *Credential) ClientTLS() *tls.Config {
	members := x509.NewCertPool()
	members.AddCert(c.certificate.Leaf)
	return &tls.Config{
		MinVersion:                  tls.VersionTLS13,
		Certificates:                []tls.Certificate{c.certificate},
		RootCAs:                     members,
		ServerName:                  memberName,
		DynamicRecordSizingDisabled: true,
	}
}

// Listen opens a TCP port for members alone, behind a [gate.Gate].
func (c *Credential) Listen(address string, log *slog.Logger) (net.Listener, error) {
	listener, err := ListenTCP(address)
	if err != nil {
		return nil, err
	}
	return tls.NewListener(gate.New(listener, gate.Members, log), c.ServerTLS()), nil
}

// ListenTCP opens a port for a caller that applies [Credential.ServerTLS] itself.
func ListenTCP(address string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", address)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("cannot listen on %s: %w", address, syscall.EADDRINUSE)
	}
	return listener, err
}

// Dial connects to a member and completes the TLS handshake.
func (c *Credential) Dial(ctx context.Context, address string) (net.Conn, error) {
	dialer := tls.Dialer{NetDialer: &net.Dialer{Timeout: dialTimeout}, Config: c.ClientTLS()}
	conn, err := dialer.DialContext(ctx, "tcp", address)
	return conn, c.Explain(address, err)
}

// Explain rewords an error from a TLS handshake with a server. Other errors pass through.
func (c *Credential) Explain(address string, err error) error {
	if refused, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("%w: %s has %s, but %s is %s; copy that file from a machine of the cluster",
			ErrWrong, address, fingerprint(refused.UnverifiedCertificates[0]), c.Path, c.Fingerprint())
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return fmt.Errorf("what listens on %s is not a Rainband daemon: it does not speak TLS", address)
	}
	return err
}

// HTTPClient returns a client for the https:// addresses of members. It uses no proxy, and sets no
// limit on a whole request, since bundles and logs are streams.
func (c *Credential) HTTPClient() *http.Client {
	return &http.Client{Transport: versionedTransport{&http.Transport{
		DialTLSContext: func(ctx context.Context, _, address string) (net.Conn, error) {
			return c.Dial(ctx, address)
		},
		IdleConnTimeout: time.Minute,
	}}}
}
