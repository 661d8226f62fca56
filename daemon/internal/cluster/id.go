package cluster

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"rainband/daemon/internal/durable"
)

// DaemonID returns the id of the daemon that has locked a folder, made on first use.
func DaemonID(dir string) (string, error) {
	path := filepath.Join(dir, "id")
	saved, err := os.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return string(bytes.TrimSpace(saved)), err
	}
	id := RandomID()
	return id, durable.WriteFile(path, []byte(id+"\n"))
}

// RandomID returns ten lower-case letters and digits.
func RandomID() string { return strings.ToLower(rand.Text()[:10]) }
