package testkit

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
)

// The system never picks these ports by itself, so a connection cannot take one while its server is down.
const firstPort, portCount = 12000, 20000

var givenPorts sync.Map

// portLedger is a file in which each test process locks the byte of every port that it has given out.
// The locks go when the process does.
var portLedger = sync.OnceValues(func() (*os.File, error) {
	return os.OpenFile(filepath.Join(os.TempDir(), fmt.Sprint("rainband-test-ports-", os.Getuid())), os.O_CREATE|os.O_RDWR, 0o600)
})

// FreePort returns a loopback TCP port that is free now, and that no running test process has been given.
func FreePort(tb testing.TB) int {
	tb.Helper()
	ledger, err := portLedger()
	Must(tb, err)
	for range portCount {
		port := firstPort + rand.N(portCount)
		if _, given := givenPorts.LoadOrStore(port, true); given {
			continue
		}
		if err = syscall.FcntlFlock(ledger.Fd(), syscall.F_SETLK, &syscall.Flock_t{Type: syscall.F_WRLCK, Start: int64(port), Len: 1}); err != nil {
			continue
		}
		if err = withoutForks(func() error { return tryBinding(port) }); err == nil {
			return port
		}
	}
	tb.Fatalf("found no free port: %v", err)
	return 0
}

// tryBinding avoids package net, which takes the fork lock itself on macOS.
func tryBinding(port int) error {
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	if err != nil {
		return err
	}
	return errors.Join(syscall.Bind(socket, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: port}), syscall.Close(socket))
}
