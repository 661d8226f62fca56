package remote

import (
	"bytes"
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"rainband/multilang/component"
)

const (
	commitInterval = 250 * time.Millisecond
	// lastCommitTimeout allows for a busy server, and stays well within the time that a worker has to stop.
	lastCommitTimeout = 4 * time.Second
)

// Committer tells a server of a spout's latest committed position. It works in the background, since
// a spout must not wait for a server that is away, and a commit that is lost only repeats records.
type Committer struct {
	ctx    context.Context
	out    component.Reporter
	commit func(context.Context, component.Position) error
	latest atomic.Pointer[component.Position]
	sent   component.Position
	stop   func()
}

// StartCommitter calls commit with each new position, and again until that succeeds.
func StartCommitter(ctx context.Context, out component.Reporter, commit func(context.Context, component.Position) error) *Committer {
	c := &Committer{ctx: ctx, out: out, commit: commit}
	c.stop = Every(ctx, commitInterval, func(ctx context.Context) {
		if err := c.send(ctx, ConnectTimeout); err != nil && ctx.Err() == nil {
			ReportOutage(out, err)
		}
	})
	return c
}

// Committed is [component.Resumable.Committed].
func (c *Committer) Committed(position component.Position) error {
	c.latest.Store(&position)
	return nil
}

func (c *Committer) send(ctx context.Context, timeout time.Duration) error {
	position := c.latest.Load()
	if position == nil || bytes.Equal(*position, c.sent) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	err := c.commit(ctx, *position)
	if err == nil {
		c.sent = *position
	}
	return err
}

// Stop makes a last attempt.
func (c *Committer) Stop() {
	c.stop()
	if err := c.send(c.ctx, lastCommitTimeout); err != nil && c.ctx.Err() == nil {
		c.out.Error(fmt.Errorf("%w; the group may be given the last records again", err))
	}
}
