// Package auth holds a cluster's one credential. Whoever has it is a member: daemons, workers and
// clients all prove it to each other by mutual TLS, and to ZooKeeper by a digest derived from it.
package auth

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/hex"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"rainband/daemon/internal/durable"
	"rainband/multilang/formats"
)

// FileName is the credential's name in its folder.
const FileName = "credential.pem"

// memberName stands for every member in TLS, so that a credential is valid on any machine.
const memberName = "rainband"

// ErrMissing is wrapped by the error for a credential file that does not exist.
var ErrMissing = errors.New("no cluster credential")

// Credential is a self-signed certificate and its key.
type Credential struct {
	// Path is the file that it was read from.
	Path string

	certificate tls.Certificate
	zooKeeper   string
}

// Load reads a credential. It refuses a file that other users may read.
func Load(path string) (*Credential, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w at %s: copy the file from a machine of the cluster; the first `rainband nimbus` or `rainband dev` makes it", ErrMissing, path)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the cluster credential: %w", err)
	}
	defer func() { _ = file.Close() }()
	if info, err := file.Stat(); err == nil && info.Mode().Perm()&0o077 != 0 {
		return nil, fmt.Errorf("the cluster credential %s is open to other users (mode %04o): make it private with chmod 600", path, info.Mode().Perm())
	}
	const farTooLong = 1 << 16
	text, err := io.ReadAll(io.LimitReader(file, farTooLong))
	if err != nil {
		return nil, fmt.Errorf("cannot read the cluster credential: %w", err)
	}
	return parse(path, text)
}

// LoadOrCreate is Load, after making a credential if there is none. Processes that race to make one all get the same.
func LoadOrCreate(path string) (*Credential, error) {
	credential, err := Load(path)
	if !errors.Is(err, ErrMissing) {
		return credential, err
	}
	if err := create(path); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("cannot make a cluster credential: %w", err)
	}
	return Load(path)
}

func parse(path string, text []byte) (*Credential, error) {
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	firstLine, _, _ := bytes.Cut(text, []byte("\n"))
	if _, newer := formats.Credential.CheckMark("the cluster credential "+path, string(firstLine)); newer != nil {
		return nil, newer
	}
	certificate, err := tls.X509KeyPair(text, text)
	if err != nil {
		return nil, fmt.Errorf("%s is not a cluster credential, or is damaged (%w): copy it again from a machine of the cluster", path, err)
	}
	key, err := x509.MarshalPKCS8PrivateKey(certificate.PrivateKey)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	secret, err := hkdf.Key(sha256.New, key, nil, "rainband zookeeper digest", sha256.Size)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &Credential{Path: path, certificate: certificate, zooKeeper: hex.EncodeToString(secret)}, nil
}

func create(path string) error {
	text, err := generate()
	if err != nil {
		return err
	}
	file, err := durable.Create(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer file.Discard()
	if _, err := file.Write(text); err != nil {
		return err
	}
	return file.CommitNew(path)
}

func generate() ([]byte, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	// It is valid at all times, so that neither a wrong clock nor its age can split a cluster.
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: memberName},
		DNSNames:    []string{memberName},
		NotBefore:   time.Unix(0, 0),
		NotAfter:    time.Date(9999, time.December, 31, 23, 59, 59, 0, time.UTC),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return nil, err
	}
	text := []byte(formats.Credential.Mark() + "\n") // readers of PEM pass over it
	text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})...)
	return append(text, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})...), nil
}

// Fingerprint is a short name for the credential that gives nothing away.
func (c *Credential) Fingerprint() string { return fingerprint(c.certificate.Leaf) }

func fingerprint(certificate *x509.Certificate) string {
	sum := sha256.Sum256(certificate.Raw)
	return hex.EncodeToString(sum[:6])
}

// ZooKeeperDigest returns the user and password for ZooKeeper's digest scheme. The password does not reveal the key.
func (c *Credential) ZooKeeperDigest() (user, password string) { return memberName, c.zooKeeper }
