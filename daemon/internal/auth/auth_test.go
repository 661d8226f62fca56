package auth

import (
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fresh(t *testing.T) *Credential {
	t.Helper()
	credential, err := LoadOrCreate(filepath.Join(t.TempDir(), FileName))
	must(t, err)
	return credential
}

func TestDaemonsThatStartTogetherShareOnePrivateCredential(t *testing.T) {
	dir := filepath.Join(t.TempDir(), ".rainband")
	passwords := make([]string, 8)
	var starts sync.WaitGroup
	for i := range passwords {
		starts.Go(func() {
			credential, err := LoadOrCreate(filepath.Join(dir, FileName))
			if err != nil {
				t.Error(err)
				return
			}
			_, passwords[i] = credential.ZooKeeperDigest()
		})
	}
	starts.Wait()
	_, foreign := fresh(t).ZooKeeperDigest()
	for _, password := range passwords {
		if password != passwords[0] || password == foreign {
			t.Fatalf("passwords %v, and another cluster's %s", passwords, foreign)
		}
	}
	for path, want := range map[string]os.FileMode{dir: 0o700, filepath.Join(dir, FileName): 0o600} {
		info, err := os.Stat(path)
		must(t, err)
		if info.Mode().Perm() != want {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
	}
}

func TestACopyIsCheckedAndNeverReplaced(t *testing.T) {
	original := fresh(t)
	content, err := os.ReadFile(original.Path)
	must(t, err)
	text := string(content)
	for _, c := range []struct {
		name, text string
		mode       os.FileMode
		want       string
	}{
		{"with CRLF", strings.ReplaceAll(text, "\n", "\r\n"), 0o600, ""},
		{"with a BOM", "\ufeff" + text, 0o600, ""},
		{"readable by all", text, 0o644, "chmod 600"},
		{"cut short", text[:len(text)-60], 0o600, "damaged"},
		{"empty", "", 0o600, "damaged"},
	} {
		path := filepath.Join(t.TempDir(), FileName)
		must(t, os.WriteFile(path, []byte(c.text), 0o600))
		must(t, os.Chmod(path, c.mode))
		copied, err := LoadOrCreate(path)
		if c.want == "" && (err != nil || copied.zooKeeper != original.zooKeeper) || c.want != "" && (err == nil || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s: got %v, want %q", c.name, err, c.want)
		}
	}
	if _, err := Load(filepath.Join(t.TempDir(), FileName)); !errors.Is(err, ErrMissing) {
		t.Errorf("a missing file gave %v", err)
	}
}

func TestOnlyMembersGetIn(t *testing.T) {
	member, stranger := fresh(t), fresh(t)
	listener, err := member.Listen("127.0.0.1:0", slog.New(slog.DiscardHandler))
	must(t, err)
	defer func() { _ = listener.Close() }()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_, _ = io.WriteString(conn, "welcome")
			_ = conn.Close()
		}
	}()
	address := listener.Addr().String()
	greeting := func(certificates ...tls.Certificate) string {
		config := member.ClientTLS()
		config.Certificates = certificates
		conn, err := (&tls.Dialer{Config: config}).DialContext(t.Context(), "tcp", address)
		must(t, err)
		defer func() { _ = conn.Close() }()
		text, _ := io.ReadAll(conn)
		return string(text)
	}
	if got := []string{greeting(member.certificate), greeting(stranger.certificate), greeting()}; got[0] != "welcome" || got[1]+got[2] != "" {
		t.Errorf("a member, a stranger and nobody got %q", got)
	}
	if _, err := stranger.Dial(t.Context(), address); !errors.Is(err, ErrWrong) || !strings.Contains(err.Error(), stranger.Path) {
		t.Errorf("a stranger's error is %v", err)
	}
	if _, err := member.Listen(address, slog.New(slog.DiscardHandler)); err == nil || !strings.Contains(err.Error(), "already in use") {
		t.Errorf("a taken port gave %v", err)
	}
}
