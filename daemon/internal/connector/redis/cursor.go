package redis

import (
	"context"
	"slices"

	"github.com/redis/go-redis/v9"

	"rainband/multilang/component"
	"rainband/multilang/formats"
)

// beginning comes before every entry's id.
const beginning = "0-0"

// cursor reads a stream in order, so that one id says exactly what has been read, as exactly-once
// needs. A group, if there is one, only follows it.
type cursor struct {
	server        *server
	stream, group string
	after         string
}

// openCursor also returns where it starts. Only the first task has one.
func openCursor(ctx context.Context, server *server, task *component.Task, with component.Options) (source, string, error) {
	if task.Index > 0 {
		return nil, "", nil
	}
	c := &cursor{server: server, stream: with.Text(stream), group: with.Text("group")}
	last, err := server.XRevRangeN(ctx, c.stream, "+", "-", 1).Result() // which also shows a key of the wrong type
	if err != nil {
		return nil, "", err
	}
	if c.after = beginning; with.Text("start") == "latest" && len(last) > 0 {
		c.after = last[0].ID
	}
	var saved position
	if len(task.Positions) > 0 {
		if err := formats.RedisPosition.ReadPosition(task.Positions[0], &saved); err != nil {
			return nil, "", err
		}
	}
	if saved.Stream == c.stream && saved.After != "" {
		c.after = saved.After
	} else if c.group != "" {
		err = c.startFromGroup(ctx)
	}
	return c, c.after, err
}

// startFromGroup starts before the group's first entry that is not acknowledged.
func (c *cursor) startFromGroup(ctx context.Context) error {
	if err := createGroup(ctx, c.server, c.stream, c.group, c.after); err != nil {
		return err
	}
	groups, err := c.server.XInfoGroups(ctx, c.stream).Result()
	at := slices.IndexFunc(groups, func(group redis.XInfoGroup) bool { return group.Name == c.group })
	if err != nil || at < 0 {
		return err
	}
	if c.after = groups[at].LastDeliveredID; groups[at].Pending == 0 {
		return nil
	}
	pending, err := c.server.XPending(ctx, c.stream, c.group).Result()
	if err != nil {
		return err
	}
	before, err := c.server.XRevRangeN(ctx, c.stream, "("+pending.Lower, "-", 1).Result()
	if c.after = beginning; len(before) > 0 {
		c.after = before[0].ID
	}
	return err
}

func (c *cursor) read(ctx context.Context) ([]redis.XMessage, error) {
	entries, err := entriesOf(c.server.XRead(ctx, &redis.XReadArgs{Streams: []string{c.stream, c.after}, Count: entriesPerRead, Block: readWait}))
	if len(entries) > 0 {
		c.after = entries[len(entries)-1].ID
	}
	return entries, err
}

// commit moves the group up to the position, and clears what earlier consumers left pending before it.
func (c *cursor) commit(ctx context.Context, p position) error {
	if c.group == "" {
		return nil
	}
	if err := createGroup(ctx, c.server, c.stream, c.group, p.After); err != nil {
		return err
	}
	if err := c.server.XGroupSetID(ctx, c.stream, c.group, p.After).Err(); err != nil {
		return err
	}
	for {
		ids, err := pendingIDs(ctx, c.server, redis.XPendingExtArgs{Stream: c.stream, Group: c.group, End: p.After})
		if err != nil || len(ids) == 0 {
			return err
		}
		if err := c.server.XAck(ctx, c.stream, c.group, ids...).Err(); err != nil {
			return err
		}
	}
}
