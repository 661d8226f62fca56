package redis

import (
	"cmp"
	"context"

	"github.com/redis/go-redis/v9"

	"rainband/multilang/component"
	"rainband/multilang/formats"
)

// beginning comes before every entry's id.
const beginning = "0-0"

// cursor reads a stream in order, so that one id says exactly what has been read, as exactly-once
// needs. A group, if there is one, only follows it.
type cursor struct {
	reader
	follower string
}

// openCursor returns nil for all but the first task.
func openCursor(ctx context.Context, server *server, task *component.Task, with component.Options, out component.Reporter) (source, error) {
	if task.Index > 0 {
		return nil, nil
	}
	c := &cursor{reader: reader{server: server, out: out, stream: with.Text(stream), tally: tally{after: beginning, passed: unknown}}, follower: with.Text("group")}
	last, err := server.XRevRangeN(ctx, c.stream, "+", "-", 1).Result() // which also shows a key of the wrong type
	if err != nil {
		return nil, err
	}
	if with.Text("start") == "latest" && len(last) > 0 {
		c.tally.after = last[0].ID
	}
	saved := position{Passed: unknown}
	if len(task.Positions) > 0 {
		if err := formats.RedisPosition.ReadPosition(task.Positions[0], &saved); err != nil {
			return nil, err
		}
	}
	if saved.Stream == c.stream && saved.After != "" {
		c.tally = tally{after: saved.After, passed: saved.Passed}
	} else if c.follower != "" {
		after, err := c.groupStart(ctx)
		if err != nil {
			return nil, err
		}
		if c.tally, err = savedTally(ctx, server, c.stream, c.follower, after); err != nil {
			return nil, err
		}
	}
	return c, c.open(ctx, task)
}

// groupStart returns an id just before the group's first entry that is not acknowledged.
func (c *cursor) groupStart(ctx context.Context) (string, error) {
	if err := createGroup(ctx, c.server, c.stream, c.follower, c.tally.after); err != nil {
		return "", err
	}
	group, err := describeGroup(ctx, c.server, c.stream, c.follower)
	if err != nil || group.Pending == 0 {
		return cmp.Or(group.LastDeliveredID, c.tally.after), err
	}
	pending, err := c.server.XPending(ctx, c.stream, c.follower).Result()
	if err != nil {
		return "", err
	}
	before, err := c.server.XRevRangeN(ctx, c.stream, "("+pending.Lower, "-", 1).Result()
	if len(before) == 0 {
		return beginning, err
	}
	return before[0].ID, nil
}

func (c *cursor) read(ctx context.Context) ([]redis.XMessage, error) { return c.take(ctx) }

// commit moves the group up to the position, and clears what earlier consumers left pending before it.
func (c *cursor) commit(ctx context.Context, p position) error {
	if c.follower == "" {
		return nil
	}
	if err := createGroup(ctx, c.server, c.stream, c.follower, p.After); err != nil {
		return err
	}
	if err := c.server.XGroupSetID(ctx, c.stream, c.follower, p.After).Err(); err != nil {
		return err
	}
	if err := saveTally(ctx, c.server, c.stream, c.follower, 0, tally{after: p.After, passed: p.Passed}); err != nil {
		return err
	}
	for {
		ids, err := pendingIDs(ctx, c.server, redis.XPendingExtArgs{Stream: c.stream, Group: c.follower, End: p.After})
		if err != nil || len(ids) == 0 {
			return err
		}
		if err := c.server.XAck(ctx, c.stream, c.follower, ids...).Err(); err != nil {
			return err
		}
	}
}
