package testkit

import (
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
)

// UnprivilegedProject is an empty project whose commands never run as root: if the test does, they run as nobody.
func UnprivilegedProject(tb testing.TB) *Project {
	tb.Helper()
	p := NewProject(tb, nil)
	if os.Geteuid() != 0 {
		return p
	}
	nobody, err := user.Lookup("nobody")
	Must(tb, err)
	uid, err := strconv.Atoi(nobody.Uid)
	Must(tb, err)
	gid, err := strconv.Atoi(nobody.Gid)
	Must(tb, err)
	root, err := os.MkdirTemp("", "rainband-nobody") // Only root can enter the test's own folder.
	Must(tb, err)
	tb.Cleanup(func() { Must(tb, os.RemoveAll(root)) })
	Must(tb, os.Chown(root, uid, gid))
	p.Dir, p.Home = filepath.Join(root, "project"), filepath.Join(root, "home")
	p.account = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	p.Setenv("HOME", p.Home)
	for _, dir := range []string{p.Dir, p.Home} {
		Must(tb, os.Mkdir(dir, 0o750))
		Must(tb, os.Chown(dir, uid, gid))
	}
	return p
}
