package transport

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"rainband/daemon/internal/auth"
	"rainband/multilang/formats"
	"rainband/tests/testkit"
)

const testLimit = 8 << 20

// node is a network and a record of what it told its receiver.
type node struct {
	*Network
	address string

	mu     sync.Mutex
	events []string
	frames [][]byte
}

func (n *node) record(event string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.events = append(n.events, event)
}

func (n *node) PeerUp(peer string)   { n.record("up " + peer) }
func (n *node) PeerDown(peer string) { n.record("down " + peer) }

func (n *node) Receive(_ string, frame []byte) error {
	if string(frame) == "malformed" {
		return errors.New("malformed frame")
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.frames = append(n.frames, frame)
	return nil
}

func (n *node) awaitEvents(tb testing.TB, want ...string) {
	tb.Helper()
	testkit.WaitFor(tb, fmt.Sprint(want), func() bool {
		n.mu.Lock()
		defer n.mu.Unlock()
		return len(n.events) >= len(want) && slices.Equal(n.events[:len(want)], want)
	})
}

func (n *node) awaitFrames(tb testing.TB, count int) (frames [][]byte) {
	tb.Helper()
	testkit.WaitFor(tb, fmt.Sprint(count, " frames"), func() bool {
		n.mu.Lock()
		defer n.mu.Unlock()
		frames = n.frames
		return len(frames) >= count
	})
	return frames
}

func newOptions(tb testing.TB) Options {
	tb.Helper()
	credential, err := auth.LoadOrCreate(filepath.Join(tb.TempDir(), auth.FileName))
	if err != nil {
		tb.Fatal(err)
	}
	return Options{Realm: "words/1", Credential: credential, MaxFrameBytes: testLimit, Timeout: time.Minute, Log: slog.New(slog.DiscardHandler)}
}

func startNode(tb testing.TB, name, address string, options Options) *node {
	tb.Helper()
	listener, err := auth.ListenTCP(address)
	if err != nil {
		tb.Fatal(err)
	}
	options.Self = name
	started := &node{Network: New(listener, options), address: listener.Addr().String()}
	started.Start(started)
	tb.Cleanup(started.Close)
	return started
}

func connectedPair(tb testing.TB, options Options) (a, b *node) {
	tb.Helper()
	// Nothing else can take these ports while a node restarts.
	a = startNode(tb, "a", fmt.Sprint("127.0.0.1:", testkit.FreePort(tb)), options)
	b = startNode(tb, "b", fmt.Sprint("127.0.0.1:", testkit.FreePort(tb)), options)
	a.SetPeers(map[string]string{"b": b.address})
	b.SetPeers(map[string]string{"a": a.address})
	a.awaitEvents(tb, "up b")
	b.awaitEvents(tb, "up a")
	return a, b
}

func TestFramesArriveWholeAndInOrder(t *testing.T) {
	a, b := connectedPair(t, newOptions(t))
	var sent [][]byte
	for i, size := range []int{0, 1, 255, 256, tlsRecordBytes, pieceBytes, pieceBytes + 1, 7, testLimit, 2 * pieceBytes, 3} {
		frame := bytes.Repeat([]byte{byte(i), 1, 2, 3, 4, 5, 6}, size/7+1)[:size]
		sent = append(sent, frame)
		a.Send("b", frame, false)
		b.Send("a", frame, true)
	}
	for _, receiver := range []*node{a, b} {
		if !slices.EqualFunc(receiver.awaitFrames(t, len(sent)), sent, bytes.Equal) {
			t.Errorf("%s got other frames than were sent", receiver.options.Self)
		}
	}
}

func TestUrgentFramesPassBetweenThePiecesOfALongOne(t *testing.T) {
	q := newQueue()
	q.push(make([]byte, pieceBytes+10), false)
	q.push(make([]byte, 20), false)
	first, _, _ := q.pop()
	q.push(make([]byte, 1), true)
	q.push(make([]byte, 2), true)
	sizes := []int{len(first)}
	for piece, _, ok := q.pop(); ok; piece, _, ok = q.pop() {
		sizes = append(sizes, len(piece))
	}
	if want := []int{pieceBytes, 1, 2, 10, 20}; !slices.Equal(sizes, want) {
		t.Errorf("sizes %v, want %v", sizes, want)
	}
}

func TestARestartedPeerGetsOnlyNewFrames(t *testing.T) {
	for _, restarted := range []string{"a", "b"} {
		t.Run(restarted, func(t *testing.T) {
			options := newOptions(t)
			gone, stays := connectedPair(t, options)
			if restarted == "b" {
				gone, stays = stays, gone
			}
			gone.Close()
			stays.awaitEvents(t, "up "+restarted, "down "+restarted)
			stays.Send(restarted, []byte("stale"), false)

			back := startNode(t, restarted, gone.address, options)
			back.SetPeers(map[string]string{stays.options.Self: stays.address})
			stays.awaitEvents(t, "up "+restarted, "down "+restarted, "up "+restarted)
			stays.Send(restarted, []byte("fresh"), false)
			if first := back.awaitFrames(t, 1)[0]; string(first) != "fresh" {
				t.Errorf("the first frame is %q", first)
			}
		})
	}
}

func TestAFaultEndsTheSessionAtBothEnds(t *testing.T) {
	for name, frame := range map[string][]byte{"refused": []byte("malformed"), "too long": make([]byte, testLimit+1)} {
		t.Run(name, func(t *testing.T) {
			a, b := connectedPair(t, newOptions(t))
			a.Send("b", frame, false)
			a.awaitEvents(t, "up b", "down b", "up b")
			b.awaitEvents(t, "up a", "down a", "up a")
		})
	}
}

// callerOf returns the means to dial a node by hand.
func callerOf(target *node, options Options, to string) *peer {
	options.Log = slog.New(slog.DiscardHandler)
	return newPeer(New(nil, options), to, target.address)
}

func TestASilentPeerGoesDown(t *testing.T) {
	options := newOptions(t)
	options.Self, options.Timeout = "a", 200*time.Millisecond
	b := startNode(t, "b", "127.0.0.1:0", options)
	b.SetPeers(map[string]string{"a": "127.0.0.1:0"})
	push, pull, err := callerOf(b, options, "b").dialBoth()
	if err != nil {
		t.Fatal(err)
	}
	defer push.close()
	defer pull.close()
	if command, err := pull.zmtp.RecvCmd(); err == nil && command.Name != "PING" {
		t.Errorf("an idle link carried %q, and not a heartbeat", command.Name)
	}
	b.awaitEvents(t, "up a", "down a")
}

func TestStrangersAreFencedOff(t *testing.T) {
	options := newOptions(t)
	a, b := connectedPair(t, options)
	b.SetPeers(map[string]string{"a2": "127.0.0.1:0"})
	a.awaitEvents(t, "up b", "down b")
	for _, c := range []struct {
		self, to, realm string
		credential      *auth.Credential
		want            string
	}{
		{"a", "b", "words/1", options.Credential, "a is not in the assignment of b"},
		{"a2", "c", "words/1", options.Credential, "belongs to b, and not to c"},
		{"a2", "b", "words/2", options.Credential, "serves words/1, and not words/2"},
		{"a2", "b", "words/1", newOptions(t).Credential, "wrong cluster credential"},
	} {
		_, _, err := callerOf(b, Options{Self: c.self, Realm: c.realm, Credential: c.credential}, c.to).dialBoth()
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
	if _, err := b.identify(hello{Version: formats.Transport.Version + 1, Realm: "words/1", From: "a2", To: "b"}); err == nil {
		t.Error("another wire version was admitted")
	}
}

func TestBadCallersDoNoHarm(t *testing.T) {
	options := newOptions(t)
	a, b := startNode(t, "a", "127.0.0.1:0", options), startNode(t, "b", "127.0.0.1:0", options)
	silent, err := new(net.Dialer).DialContext(t.Context(), "tcp", b.address)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = silent.Close() }()

	greeting := make([]byte, greetingBytes)
	copy(greeting, "\xff\x00\x00\x00\x00\x00\x00\x00\x00\x7f\x03\x00NULL")
	for _, rest := range []string{
		string(binary.BigEndian.AppendUint64([]byte{flagLong}, 1<<62)),
		"\x04\x06\x05READY",           // no socket type
		"\x04\x0a\x05READY\x0bSoc",    // a cut-off property
		"\x01\x01a\x01\x01b\x01\x01c", // endless parts
	} {
		conn, err := (&tls.Dialer{Config: options.Credential.ClientTLS()}).DialContext(t.Context(), "tcp", b.address)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := conn.Write(append(slices.Clip(greeting), rest...)); err != nil {
			t.Fatal(err)
		}
		_, _ = io.Copy(io.Discard, conn) // until b hangs up
		_ = conn.Close()
	}
	a.SetPeers(map[string]string{"b": b.address})
	b.SetPeers(map[string]string{"a": a.address})
	b.awaitEvents(t, "up a")
}

// window returns credit for each frame, as a worker does.
type window struct {
	up     context.CancelFunc
	credit chan struct{}
}

func (w window) PeerUp(string)                { w.up() }
func (window) PeerDown(string)                {}
func (w window) Receive(string, []byte) error { <-w.credit; return nil }

func BenchmarkFrames(b *testing.B) {
	for _, size := range []int{100, 4 << 10, 64 << 10} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			options := newOptions(b)
			from, to := startNode(b, "a", "127.0.0.1:0", options), startNode(b, "b", "127.0.0.1:0", options)
			connected, up := context.WithCancel(b.Context())
			credit := make(chan struct{}, (1<<20)/size)
			to.receiver = window{up, credit}
			from.SetPeers(map[string]string{"b": to.address})
			to.SetPeers(map[string]string{"a": from.address})
			<-connected.Done()
			from.awaitEvents(b, "up b")
			frame := make([]byte, size)
			b.SetBytes(int64(size))
			b.ReportAllocs()
			for b.Loop() {
				credit <- struct{}{}
				from.Send("b", frame, false)
			}
		})
	}
}
