package drpc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"rainband/multilang/formats"
)

const greetTimeout = 10 * time.Second

// Kind says what a message is.
type Kind string

// A worker opens with Hello, which names a function if it is a spout's, and the broker answers in kind.
const (
	Hello Kind = "hello"
	// Resume and Pause turn a spout's Requests on and off. They start off.
	Resume  Kind = "resume"
	Pause   Kind = "pause"
	Request Kind = "request"
	Result  Kind = "result"
	Failure Kind = "failure"
	// Sync is sent back once all that came before it has been acted on.
	Sync Kind = "sync"
)

// Message is one JSON line between a worker and a broker.
type Message struct {
	Kind    Kind   `json:"kind"`
	Version int    `json:"version,omitempty"`
	ID      string `json:"id,omitempty"`
	// Text is the function, the argument, the result or the cause.
	Text string `json:"text,omitempty"`
}

// Dialer connects to a broker's invocations port.
type Dialer func(ctx context.Context, address string) (net.Conn, error)

// Conn carries messages. Any goroutine may send, and one may receive.
type Conn struct {
	conn    net.Conn
	decoder *json.Decoder
	sending sync.Mutex
}

func newConn(conn net.Conn) *Conn { return &Conn{conn: conn, decoder: json.NewDecoder(conn)} }

// Connect greets a broker. function is empty for a bolt.
func Connect(ctx context.Context, dial Dialer, address, function string) (*Conn, error) {
	raw, err := dial(ctx, address)
	if err != nil {
		return nil, fmt.Errorf("cannot reach the DRPC daemon at %s (drpc.servers): %w", address, err)
	}
	conn := newConn(raw)
	if err = conn.Send(Message{Kind: Hello, Version: formats.DRPC.Version, Text: function}); err == nil {
		_, err = conn.awaitHello()
	}
	if err != nil {
		conn.Close()
		return nil, fmt.Errorf("the DRPC daemon at %s: %w", address, err)
	}
	return conn, nil
}

func (c *Conn) awaitHello() (Message, error) {
	hello, err := c.ReceiveWithin(greetTimeout)
	if err != nil {
		return hello, err
	}
	if hello.Kind != Hello {
		return hello, errors.New("it did not begin with a hello")
	}
	return hello, formats.DRPC.Match("it", hello.Version)
}

// Send writes messages at one go. It waits for a slow reader, until the connection is closed.
func (c *Conn) Send(messages ...Message) error {
	var lines []byte
	for _, message := range messages {
		line, err := json.Marshal(message)
		if err != nil {
			return err
		}
		lines = append(append(lines, line...), '\n')
	}
	c.sending.Lock()
	defer c.sending.Unlock()
	_, err := c.conn.Write(lines)
	return err
}

// Receive waits for a message.
func (c *Conn) Receive() (message Message, err error) {
	err = c.decoder.Decode(&message)
	return message, err
}

// ReceiveWithin is Receive with a time limit.
func (c *Conn) ReceiveWithin(limit time.Duration) (Message, error) {
	defer time.AfterFunc(limit, c.Close).Stop()
	return c.Receive()
}

// Close ends the connection. It may be repeated.
func (c *Conn) Close() { _ = c.conn.Close() }
