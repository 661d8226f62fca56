// Package chaos injects seeded faults into a real cluster of three hosts, and has package checker judge the outcome.
//
// Where it may, the test process first moves into network, mount and process namespaces of its own. The hosts, their
// disks and every firewall rule are made inside those, so they touch nothing else and go with the test, however it ends.
// Elsewhere the hosts share loopback, and the faults of networks and disks are left out.
package chaos

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"testing"

	"rainband/tests/testkit"
)

// outsideVariable tells the process inside which network namespace it has left.
const outsideVariable = "CHAOS_OUTSIDE"

// The shell stays as the first process, which reaps orphans. /run/netns is where `ip netns` keeps its names.
var unshare = []string{
	"unshare", "--net", "--mount", "--ipc", "--pid", "--fork", "--kill-child", "--mount-proc",
	"sh", "-c", `PATH=$PATH:/usr/sbin:/sbin && mkdir -p /run/netns && mount -t tmpfs tmpfs /run/netns && ip link set lo up && "$@"; exit $?`, "sh",
}

// sandboxed says that this process is inside the namespaces.
var sandboxed bool

func TestMain(m *testing.M) {
	err := enterSandbox()
	if sandboxed = err == nil; !sandboxed {
		fmt.Fprintln(os.Stderr, "chaos: running on loopback, without partitions, packet loss or full disks:", err)
	}
	os.Exit(m.Run())
}

// enterSandbox replaces this process with one inside new namespaces, unless it is that one.
func enterSandbox() error {
	if runtime.GOOS != "linux" {
		return fmt.Errorf("%s has no namespaces", runtime.GOOS)
	}
	here, err := os.Readlink("/proc/self/ns/net")
	if err != nil {
		return err
	}
	if outside := os.Getenv(outsideVariable); outside != "" && outside != here {
		return nil
	}
	const trial = `ip link add hub type bridge && ip netns add host && ip link add wire type veth peer name eth0 netns host &&
		ip netns exec host nft 'add table ip t; add chain ip t c { type filter hook input priority 0; }; add rule ip t c numgen random mod 2 0 drop'`
	probe := exec.Command(unshare[0], slices.Concat(unshare[1:], []string{"sh", "-c", trial})...)
	if out, err := probe.CombinedOutput(); err != nil {
		return fmt.Errorf("test hosts need root, iproute2 and nftables: %w: %s", err, out)
	}
	// The build may need the network.
	binary, err := testkit.BuildBinary()
	if err != nil {
		return err
	}
	env := append(os.Environ(), outsideVariable+"="+here, "RAINBAND_TEST_BINARY="+binary)
	return syscall.Exec(probe.Path, slices.Concat(unshare, os.Args), env)
}

// run runs a command that sets up or takes down a part of the lab.
func run(t *testing.T, command ...string) {
	t.Helper()
	if out, err := exec.Command(command[0], command[1:]...).CombinedOutput(); err != nil {
		t.Fatalf("%q: %v: %s", command, err, out)
	}
}
