package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"rainband/daemon/internal/config"
	"rainband/daemon/internal/durable"
	"rainband/daemon/internal/hostport"
)

const devSlots = 8

// chooseDevPorts gives the supervisor free ports wherever the settings name none. Its slots are saved,
// so that it can adopt its workers after a crash.
func chooseDevPorts(ctx context.Context, setup daemonSetup) error {
	if !config.SupervisorPort.IsSet(setup.Conf) {
		config.SupervisorPort.Set(setup.Conf, 0)
	}
	if config.SlotPorts.IsSet(setup.Conf) {
		return nil
	}
	slots := make([]int, devSlots)
	path := filepath.Join(setup.LocalDir, "slots.json")
	saved, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(saved, &slots)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot read %s: %w", path, err)
	}
	for i, wanted := range slots {
		if slots[i], err = claimSlot(ctx, setup.Listen, wanted); err != nil {
			return fmt.Errorf("cannot reserve a port for a worker: %w", err)
		}
	}
	config.SlotPorts.Set(setup.Conf, slots)
	if saved, err = json.Marshal(slots); err != nil {
		return err
	}
	return durable.WriteFile(path, saved)
}

// claimSlot keeps a slot's port if it is free or has a listener, as a worker that outlived us is. Otherwise,
// or for port 0, it takes a new one.
func claimSlot(ctx context.Context, host string, wanted int) (int, error) {
	port, err := reservePort(wanted)
	if !errors.Is(err, syscall.EADDRINUSE) {
		return port, err
	}
	dialer := net.Dialer{Timeout: time.Second}
	if conn, err := dialer.DialContext(ctx, "tcp", hostport.Join(host, wanted)); err == nil {
		return wanted, conn.Close()
	}
	return reservePort(0)
}

// reservePort binds a socket that never listens, for the life of this process. The system then gives
// the port to no connection or listener of its own choosing, but a worker that names it may listen there.
func reservePort(wanted int) (int, error) {
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	if err != nil {
		return 0, err
	}
	syscall.CloseOnExec(socket)
	if err = syscall.SetsockoptInt(socket, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1); err == nil {
		err = syscall.Bind(socket, &syscall.SockaddrInet4{Port: wanted})
	}
	bound, nameErr := syscall.Getsockname(socket)
	if address, ok := bound.(*syscall.SockaddrInet4); ok && err == nil {
		return address.Port, nil
	}
	return 0, errors.Join(err, nameErr, syscall.Close(socket))
}
