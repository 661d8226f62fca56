package cli

import (
	"net"
	"testing"
)

func TestAReservedPortGoesOnlyToAListenerThatNamesIt(t *testing.T) {
	port, err := reservePort(0)
	if err != nil {
		t.Fatal(err)
	}
	address := &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port}
	server := listenAt(t, &net.TCPAddr{IP: address.IP})
	if conn, err := (&net.Dialer{LocalAddr: address}).DialContext(t.Context(), "tcp", server.Addr().String()); err == nil {
		t.Errorf("a connection took the reserved port %s", conn.LocalAddr())
	}
	listenAt(t, address)
	if kept, err := claimSlot(t.Context(), "127.0.0.1", port); kept != port || err != nil {
		t.Errorf("the slot of a running worker moved from %d to %d: %v", port, kept, err)
	}
}

func TestASavedSlotThatAConnectionHoldsIsReplaced(t *testing.T) {
	server := listenAt(t, &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", server.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	taken, _ := conn.LocalAddr().(*net.TCPAddr)
	if port, err := claimSlot(t.Context(), "127.0.0.1", taken.Port); port == taken.Port || port == 0 || err != nil {
		t.Errorf("got port %d in place of %d: %v", port, taken.Port, err)
	}
}

func listenAt(t *testing.T, address *net.TCPAddr) net.Listener {
	t.Helper()
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}
