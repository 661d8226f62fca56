package transport

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
	"time"

	"github.com/go-zeromq/zmq4"
	"golang.org/x/sync/errgroup"
)

const (
	// pingsPerTimeout is how many heartbeats in a row must go missing.
	pingsPerTimeout = 5
	sizeBytes       = 8
)

// serve runs one session from its PeerUp to its PeerDown, and closes its links.
func (p *peer) serve(parent context.Context, push, pull *link) {
	options, queue := p.network.options, newQueue()
	pull.admit(options.MaxFrameBytes, options.Timeout)
	push.coalesce()
	p.queue.Store(queue)
	p.network.receiver.PeerUp(p.name)
	options.Log.Debug("connected to a peer", "peer", p.name)

	parts, ctx := errgroup.WithContext(parent)
	parts.Go(func() error { return p.send(ctx, push, queue) })
	parts.Go(func() error { return p.receive(pull) })
	parts.Go(func() error { return awaitClose(push) })
	<-ctx.Done()
	p.queue.Store(nil)
	push.close()
	pull.close()
	_ = parts.Wait() // the first error is the context's cause

	if p.ctx.Err() == nil {
		options.Log.Info("lost a peer: "+p.explain(context.Cause(ctx)), "peer", p.name, "address", p.address)
	}
	p.network.receiver.PeerDown(p.name)
}

func (p *peer) explain(cause error) string {
	if errors.Is(cause, os.ErrDeadlineExceeded) {
		return fmt.Sprint("it was silent for ", p.network.options.Timeout)
	}
	for _, closed := range []error{io.EOF, io.ErrUnexpectedEOF, syscall.ECONNRESET, syscall.EPIPE, zmq4.ErrClosedConn} {
		if errors.Is(cause, closed) {
			return "it closed the connection"
		}
	}
	return cause.Error()
}

// send is the only writer of a PUSH link. It flushes when it has nothing more to write, so frames
// share system calls under load and do not wait otherwise.
func (p *peer) send(ctx context.Context, push *link, queue *queue) error {
	heartbeats := time.NewTicker(p.network.options.Timeout / pingsPerTimeout)
	defer heartbeats.Stop()
	for {
		var err error
		select {
		case <-ctx.Done():
			return nil
		case <-heartbeats.C:
			noExpiry := []byte{0, 0}
			err = push.zmtp.SendCmd(zmq4.CmdPing, noExpiry)
		case <-queue.wake:
			err = p.sendQueued(push, queue)
		}
		if err == nil {
			err = push.flush()
		}
		if err != nil {
			return err
		}
	}
}

func (p *peer) sendQueued(push *link, queue *queue) error {
	parts := make([][]byte, 0, 2)
	for {
		piece, size, ok := queue.pop()
		if !ok {
			return nil
		}
		if limit := p.network.options.MaxFrameBytes; size > limit {
			return frameTooLong(uint64(size), limit)
		}
		if parts = parts[:0]; len(piece) < size {
			parts = append(parts, binary.BigEndian.AppendUint64(nil, uint64(size)))
		}
		if err := push.zmtp.SendMsg(zmq4.Msg{Frames: append(parts, piece)}); err != nil {
			return err
		}
	}
}

func (p *peer) receive(pull *link) error {
	long := assembly{limit: p.network.options.MaxFrameBytes}
	for {
		message, err := pull.zmtp.RecvMsg() // it answers pings itself
		if err != nil {
			return err
		}
		if message.Type == zmq4.CmdMsg {
			continue
		}
		frame, whole := message.Frames[0], true
		if len(message.Frames) > 1 {
			if frame, whole, err = long.add(message.Frames[0], message.Frames[1]); err != nil {
				return err
			}
		}
		if whole {
			if err := p.network.receiver.Receive(p.name, frame); err != nil {
				return err
			}
		}
	}
}

// awaitClose reads the answers to a PUSH link's pings, and so sees its end at once.
func awaitClose(push *link) error {
	for {
		if command, err := push.zmtp.RecvCmd(); err != nil {
			return err
		} else if command.Name != zmq4.CmdPong {
			return fmt.Errorf("it sent the unexpected command %q", command.Name)
		}
	}
}

// assembly joins the pieces of a long frame.
type assembly struct {
	limit int
	frame []byte // its capacity is the frame's size
}

func (a *assembly) add(header, piece []byte) (frame []byte, whole bool, err error) {
	if len(header) != sizeBytes {
		return nil, false, errors.New("a piece of a frame has a bad header")
	}
	size := binary.BigEndian.Uint64(header)
	if size > uint64(a.limit) {
		return nil, false, frameTooLong(size, a.limit)
	}
	if a.frame == nil {
		a.frame = make([]byte, 0, size)
	}
	if uint64(cap(a.frame)) != size || len(a.frame)+len(piece) > cap(a.frame) {
		return nil, false, errors.New("the pieces of a frame do not add up")
	}
	if a.frame = append(a.frame, piece...); len(a.frame) < cap(a.frame) {
		return nil, false, nil
	}
	frame, a.frame = a.frame, nil
	return frame, true, nil
}

func frameTooLong(size uint64, limit int) error {
	return fmt.Errorf("a frame of %d bytes is past the limit of %d", size, limit)
}
