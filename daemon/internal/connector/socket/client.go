package socket

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"time"

	"rainband/daemon/internal/connector/listen"
	"rainband/shell-adapters/spool"
)

const (
	dialTimeout = 10 * time.Second
	firstPause  = 100 * time.Millisecond
	maxPause    = 5 * time.Second
)

// keepConnected connects again whenever the connection ends.
func (s *spout) keepConnected(ctx context.Context, arrivals chan<- spool.Arrival) error {
	address, err := listen.Address(s.with.Text("connect"))
	if err != nil {
		return err
	}
	dialer, told := net.Dialer{Timeout: dialTimeout}, false
	for pause := firstPause; ; pause = min(2*pause, maxPause) {
		connection, err := dialer.DialContext(ctx, "tcp", address)
		if err == nil {
			s.task.Log.Info("connected to " + address)
			began, closeIt := time.Now(), endWith(ctx, connection)
			err, told = cmp.Or(s.send(address, connection, arrivals), io.EOF), false
			if closeIt(); time.Since(began) > maxPause {
				pause = firstPause
			}
		}
		if !told && ctx.Err() == nil {
			s.task.Log.Warn(fmt.Sprintf("no connection to %s (%v); trying until there is one", address, err))
			told = true
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pause):
		}
	}
}
