package transport

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/go-zeromq/zmq4"

	"rainband/daemon/internal/gate"
	"rainband/multilang/formats"
)

// The TLS application protocols, which tell the listener its socket type before ZeroMQ's handshake.
const (
	diallerPushes = "rainband-push"
	diallerPulls  = "rainband-pull"
)

// The commands that follow ZeroMQ's handshake. The answer to a hello is a welcome, or an error with its reason.
const (
	helloCommand   = "HELLO"
	welcomeCommand = "WELCOME"
)

const handshakeTimeout = gate.GreetingTimeout

// hello keeps these fields and their types in every version, so that any two can tell that they differ.
type hello struct {
	Version int    `json:"version"`
	Realm   string `json:"realm"`
	From    string `json:"from"`
	To      string `json:"to"`
	Session string `json:"session"`
}

// within runs a handshake, and cuts it short by closing the connection if ctx or its time ends.
func within(ctx context.Context, conn net.Conn, handshake func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	spare := context.AfterFunc(ctx, func() { _ = conn.Close() })
	err := handshake(ctx)
	if !spare() {
		return fmt.Errorf("the handshake did not finish: %w", ctx.Err())
	}
	return err
}

func (p *peer) dial(session string, pushes bool) (*link, error) {
	options := p.network.options
	// A short timeout makes the next attempt come sooner than the system's own retries would.
	conn, err := (&net.Dialer{Timeout: 2 * time.Second}).DialContext(p.ctx, "tcp", p.address)
	if err != nil {
		return nil, err
	}
	config := options.Credential.ClientTLS()
	if config.NextProtos = []string{diallerPulls}; pushes {
		config.NextProtos = []string{diallerPushes}
	}
	dialled := newLink(conn, func(conn net.Conn) *tls.Conn { return tls.Client(conn, config) })
	err = within(p.ctx, conn, func(ctx context.Context) error {
		if err := dialled.secure.HandshakeContext(ctx); err != nil {
			return options.Credential.Explain(p.address, err)
		}
		if err := dialled.open(pushes, false); err != nil {
			return err
		}
		return greet(dialled.zmtp, hello{Version: formats.Transport.Version, Realm: options.Realm, From: options.Self, To: p.name, Session: session})
	})
	if err != nil {
		dialled.close()
		return nil, err
	}
	return dialled, nil
}

func greet(conn *zmq4.Conn, greeting hello) error {
	text, err := json.Marshal(greeting)
	if err != nil {
		return err
	}
	if err := conn.SendCmd(helloCommand, text); err != nil {
		return err
	}
	answer, err := conn.RecvCmd()
	if err == nil && answer.Name != welcomeCommand {
		return fmt.Errorf("it refused us: %s", answer.Body)
	}
	return err
}

// answer takes a connection through its handshakes and hands it to its peer.
func (n *Network) answer(conn net.Conn) error {
	config := n.options.Credential.ServerTLS()
	config.NextProtos = []string{diallerPushes, diallerPulls}
	accepted := newLink(conn, func(conn net.Conn) *tls.Conn { return tls.Server(conn, config) })
	var greeting hello
	var from *peer
	err := within(n.ctx, conn, func(ctx context.Context) (err error) {
		if greeting, err = awaitHello(ctx, accepted); err != nil {
			return err
		}
		if from, err = n.identify(greeting); err == nil {
			err = gate.Admit(conn)
		}
		if err != nil {
			return errors.Join(err, accepted.zmtp.SendCmd(zmq4.CmdError, []byte(err.Error())))
		}
		return accepted.zmtp.SendCmd(welcomeCommand, nil)
	})
	if err != nil {
		return err
	}
	select {
	case from.arrivals <- arrival{greeting.Session, accepted}:
		return nil
	case <-from.ctx.Done():
		return from.ctx.Err()
	}
}

func awaitHello(ctx context.Context, accepted *link) (hello, error) {
	var greeting hello
	if err := accepted.secure.HandshakeContext(ctx); err != nil {
		return greeting, err
	}
	if err := accepted.open(accepted.secure.ConnectionState().NegotiatedProtocol == diallerPulls, true); err != nil {
		return greeting, err
	}
	command, err := accepted.zmtp.RecvCmd()
	if err != nil {
		return greeting, err
	}
	err = json.Unmarshal(command.Body, &greeting)
	return greeting, err
}

// identify is the fence: it admits only a worker of this worker's newest assignment.
func (n *Network) identify(greeting hello) (*peer, error) {
	self, from := n.options.Self, (*n.peers.Load())[greeting.From]
	if err := formats.Transport.Match(greeting.From, greeting.Version); err != nil {
		return nil, err
	}
	switch {
	case greeting.Realm != n.options.Realm:
		return nil, fmt.Errorf("this port serves %s, and not %s", n.options.Realm, greeting.Realm)
	case greeting.To != self:
		return nil, fmt.Errorf("this port belongs to %s, and not to %s", self, greeting.To)
	case from == nil || greeting.From > self:
		return nil, fmt.Errorf("%s is not in the assignment of %s", greeting.From, self)
	}
	return from, nil
}
