package chaos

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"syscall"
	"testing"

	"rainband/tests/testkit"
)

// serial makes the names of networks and firewall tables unique.
var serial atomic.Int32

// host is a test machine. The hub, which has the commands and PostgreSQL, is one too.
type host struct {
	*testkit.Project
	t             *testing.T
	name, address string
	// enter goes before a command that is to run there.
	enter []string
	disk  *disk
}

// newHosts returns the hub, and three hosts on a bridge of its.
func newHosts(t *testing.T) (hub *host, hosts []*host) {
	t.Helper()
	hub = &host{Project: testkit.NewProject(t, nil), t: t, name: "hub", address: "127.0.0.1"}
	network := serial.Add(1) % 256
	bridge := fmt.Sprint("hub", network)
	if sandboxed {
		hub.address = fmt.Sprintf("10.99.%d.254", network)
		run(t, "ip", "link", "add", bridge, "up", "type", "bridge")
		t.Cleanup(func() { run(t, "ip", "link", "delete", bridge) })
		run(t, "ip", "address", "add", hub.address+"/24", "dev", bridge)
	}
	for number := 1; number <= 3; number++ {
		h := &host{Project: testkit.NewProject(t, nil), t: t, name: fmt.Sprint("host", number), address: hub.address}
		h.disk = newDisk(t, filepath.Join(h.Home, ".rainband", "local"), 32)
		if sandboxed {
			h.address = fmt.Sprintf("10.99.%d.%d", network, number)
			h.plugInto(bridge)
		}
		hosts = append(hosts, h)
	}
	return hub, hosts
}

func (h *host) plugInto(bridge string) {
	t, namespace := h.t, bridge+h.name
	run(t, "ip", "netns", "add", namespace)
	t.Cleanup(func() { run(t, "ip", "netns", "delete", namespace) })
	h.enter = []string{"ip", "netns", "exec", namespace}
	run(t, "ip", "link", "add", namespace, "up", "master", bridge, "type", "veth", "peer", "name", "eth0", "netns", namespace)
	run(t, "ip", "-n", namespace, "address", "add", h.address+"/24", "dev", "eth0")
	run(t, "ip", "-n", namespace, "link", "set", "eth0", "up")
	run(t, "ip", "-n", namespace, "link", "set", "lo", "up")
}

// drop has the host discard the packets that arrive and match an nftables expression, until heal is called.
func (h *host) drop(match string) (heal func()) {
	if !sandboxed {
		h.t.Fatal("a firewall rule would reach beyond the test")
	}
	nft := func(script string) { run(h.t, slices.Concat(h.enter, []string{"nft", script})...) }
	table := fmt.Sprint("ip fault", serial.Add(1))
	nft(fmt.Sprintf("add table %[1]s; add chain %[1]s in { type filter hook input priority 0; }; add rule %[1]s in %[2]s drop", table, match))
	return func() { nft("delete table " + table) }
}

// ignore drops all that comes from another host.
func (h *host) ignore(other *host) (heal func()) { return h.drop("ip saddr " + other.address) }

// disk is a small file system, or on loopback just a folder.
type disk struct {
	t    *testing.T
	path string
}

func newDisk(t *testing.T, path string, mebibytes int) *disk {
	t.Helper()
	testkit.Must(t, os.MkdirAll(path, 0o700))
	if sandboxed {
		run(t, "mount", "-t", "tmpfs", "-o", fmt.Sprintf("size=%dm,mode=700", mebibytes), "tmpfs", path)
		t.Cleanup(func() { run(t, "umount", "--lazy", path) })
	}
	return &disk{t, path}
}

// fill takes all the space that is left, until heal is called.
func (d *disk) fill() (heal func()) {
	if !sandboxed {
		d.t.Fatal("this would fill a real disk")
	}
	ballast, err := os.CreateTemp(d.path, "ballast")
	testkit.Must(d.t, err)
	defer ballast.Close()
	for block := make([]byte, 1<<20); err == nil; {
		_, err = ballast.Write(block)
	}
	if !errors.Is(err, syscall.ENOSPC) {
		d.t.Fatal(err)
	}
	return func() { testkit.Must(d.t, os.Remove(ballast.Name())) }
}
