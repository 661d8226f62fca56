package transport

import (
	"context"
	"crypto/rand"
	"errors"
	"sync/atomic"
	"time"
)

const (
	firstRedial = 5 * time.Millisecond
	lastRedial  = 200 * time.Millisecond
	// quietStart is how long a peer may be unreachable before the log says so. Workers start at different times.
	quietStart = 5 * time.Second
)

var errReplaced = errors.New("it connected again")

// peer keeps a session with one worker. One goroutine runs its sessions in turn, so calls to the
// receiver never overlap.
type peer struct {
	network       *Network
	name, address string
	ctx           context.Context
	cancel        context.CancelFunc
	done          chan struct{}
	// arrivals brings the connections that the other worker dialled.
	arrivals chan arrival
	// queue is nil while the peer is down.
	queue atomic.Pointer[queue]
}

type arrival struct {
	session string
	link    *link
}

func newPeer(network *Network, name, address string) *peer {
	p := &peer{network: network, name: name, address: address, done: make(chan struct{}), arrivals: make(chan arrival)}
	p.ctx, p.cancel = context.WithCancel(network.ctx)
	return p
}

func (p *peer) drop() {
	p.cancel()
	<-p.done
}

func (p *peer) run() {
	defer close(p.done)
	if p.network.options.Self < p.name {
		p.keepDialling()
	} else {
		p.keepAnswering()
	}
}

func (p *peer) keepDialling() {
	delay, since, reported := firstRedial, time.Now(), false
	for p.ctx.Err() == nil {
		push, pull, err := p.dialBoth()
		if err == nil {
			began := time.Now()
			p.serve(p.ctx, push, pull)
			if since, reported = time.Now(), false; since.Sub(began) > lastRedial {
				delay = firstRedial
			}
		} else if !reported && time.Since(since) > quietStart && p.ctx.Err() == nil {
			p.network.options.Log.Warn("cannot reach a peer; still trying", "peer", p.name, "address", p.address, "error", err)
			reported = true
		}
		pause(p.ctx, delay)
		delay = min(2*delay, lastRedial)
	}
}

func (p *peer) dialBoth() (push, pull *link, err error) {
	session := rand.Text()
	if push, err = p.dial(session, true); err != nil {
		return nil, nil, err
	}
	if pull, err = p.dial(session, false); err != nil {
		push.close()
		return nil, nil, err
	}
	return push, pull, nil
}

// keepAnswering pairs up arrivals. A new pair replaces the session, whose end may have gone unnoticed.
func (p *peer) keepAnswering() {
	var half arrival
	endSession := func() {}
	for {
		select {
		case <-p.ctx.Done():
			half.link.close()
			endSession()
			return
		case next := <-p.arrivals:
			if half.link == nil || half.session != next.session || half.link.pushes == next.link.pushes {
				half.link.close()
				half = next
				continue
			}
			endSession()
			if half.link.pushes {
				endSession = p.serveInBackground(half.link, next.link)
			} else {
				endSession = p.serveInBackground(next.link, half.link)
			}
			half = arrival{}
		}
	}
}

func (p *peer) serveInBackground(push, pull *link) (end func()) {
	ctx, cancel := context.WithCancelCause(p.ctx)
	served := make(chan struct{})
	go func() {
		defer close(served)
		p.serve(ctx, push, pull)
	}()
	return func() {
		cancel(errReplaced)
		<-served
	}
}
