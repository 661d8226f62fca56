package remote

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"

	"rainband/daemon/internal/connector"
	"rainband/daemon/internal/hostport"
	"rainband/multilang/component"
)

// PasswordOption declares a password that is given apart from the server's address.
var PasswordOption = component.Option{
	Name: "password", Type: component.Text, Secret: true, Help: "The password. Write `${env:NAME}` to keep it out of the file.",
}

// TLSOptions declares the files that [TLSConfig] reads.
func TLSOptions() []component.Option {
	return []component.Option{
		{Name: "tls_ca", Type: component.InputPath, Help: "A PEM file of the authorities to trust, in place of the system's."},
		{Name: "tls_cert", Type: component.InputPath, Help: "A PEM file with the client's certificate."},
		{Name: "tls_key", Type: component.InputPath, Help: "A PEM file with that certificate's key, unless `tls_cert` holds it too."},
		{Name: "shared", Type: component.Boolean, Default: false, Help: "On a cluster, these paths name the same files on every machine."},
	}
}

// TLSConfig returns nil unless TLS is asked for, or one of [TLSOptions] is set.
func TLSConfig(task *component.Task, with component.Options, asked bool) (*tls.Config, error) {
	ca, cert, key := with.Text("tls_ca"), with.Text("tls_cert"), with.Text("tls_key")
	if !asked && ca+cert+key == "" {
		return nil, nil
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if ca != "" {
		text, err := os.ReadFile(connector.Path(task, ca))
		if err != nil {
			return nil, fmt.Errorf("tls_ca: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(text) {
			return nil, fmt.Errorf("tls_ca: %s holds no certificate in PEM form", ca)
		}
	}
	if cert == "" && key != "" {
		return nil, errors.New("tls_key needs tls_cert")
	}
	if cert != "" {
		pair, err := tls.LoadX509KeyPair(connector.Path(task, cert), connector.Path(task, cmp.Or(key, cert)))
		if err != nil {
			return nil, fmt.Errorf("tls_cert: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// BadURL is the error for a URL that cannot be used. It quotes nothing, since nobody can tell where
// the password is in a malformed one.
func BadURL(scheme string) error {
	return fmt.Errorf("url is not of the form %s://user:password@host:port/database?option=value; "+
		"check its options, and percent-encode any of @ / ? # %% in the password or give that as `password`", scheme)
}

// CheckURL refuses what is not [hostport.IsServerURL].
func CheckURL(text string, schemes ...string) error {
	if !hostport.IsServerURL(text, schemes...) {
		return BadURL(schemes[0])
	}
	return nil
}

// StartsAtEnd is [component.Builtin.StartsAtEnd] for a server on which a `group` would keep the position too.
func StartsAtEnd(with component.Options) bool {
	return with.Text("start") == "latest" && with.Text("group") == ""
}
