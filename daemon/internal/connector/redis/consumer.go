package redis

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"rainband/multilang/component"
)

const maxReclaimInterval = 5 * time.Second

// consumer reads a stream as one member of a group, and acknowledges entries once they have settled.
// Its name is the same in every life, so each life first takes up what the last left pending.
type consumer struct {
	reader
	// prefix and the task's index make its name. There are tasks of them.
	prefix       string
	index, tasks int
	reclaimAfter time.Duration
	nextReclaim  time.Time
	// rereadFrom, unless empty, is how far this consumer's own pending entries have been read again.
	// inHand is those of them that this life already has.
	rereadFrom string
	inHand     map[string]bool

	heldMutex sync.Mutex
	// held is the ids that this life has read and not acknowledged, in order; acked counts those before them.
	held  []string
	acked int
}

func openConsumer(ctx context.Context, server *server, task *component.Task, with component.Options, out component.Reporter) (source, error) {
	c := &consumer{
		reader: reader{server: server, out: out, stream: with.Text(stream), group: with.Text("group")}, index: task.Index, tasks: task.Count,
		prefix: fmt.Sprintf("%v/%s/", task.Conf["topology.name"], task.Component), reclaimAfter: with.Duration("reclaim"),
	}
	c.consumer = c.prefix + strconv.Itoa(task.Index)
	c.reread()
	start := beginning
	if with.Text("start") == "latest" {
		start = "$"
	}
	if err := createGroup(ctx, server, c.stream, c.group, start); err != nil {
		return nil, err
	}
	group, err := describeGroup(ctx, server, c.stream, c.group)
	if err := unlessRefused(err); err != nil {
		return nil, err
	}
	if c.tally, err = savedTally(ctx, server, c.stream, c.group, group.LastDeliveredID); err != nil {
		return nil, err
	}
	if err := c.open(ctx, task); err != nil {
		return nil, err
	}
	return c, saveTally(ctx, server, c.stream, c.group, c.index, c.tally)
}

func (c *consumer) reread() {
	c.heldMutex.Lock()
	defer c.heldMutex.Unlock()
	c.rereadFrom, c.inHand = beginning, make(map[string]bool, len(c.held))
	for _, id := range c.held {
		c.inHand[id] = true
	}
}

func (c *consumer) read(ctx context.Context) ([]redis.XMessage, error) {
	entries, err := c.fetch(ctx)
	if err != nil {
		c.reread() // The server may have handed over entries in a reply that never came.
	}
	if hasCode(err, "NOGROUP") {
		c.out.Error(fmt.Errorf("the group %s is gone, so it is made again at the beginning of the stream %s", c.group, c.stream))
		c.restart(tally{passed: unknown})
		err = createGroup(ctx, c.server, c.stream, c.group, beginning)
	}
	c.heldMutex.Lock()
	defer c.heldMutex.Unlock()
	for _, entry := range entries {
		c.held = append(c.held, entry.ID)
	}
	return entries, err
}

func (c *consumer) fetch(ctx context.Context) ([]redis.XMessage, error) {
	if c.rereadFrom == "" {
		if time.Now().After(c.nextReclaim) {
			return nil, c.reclaim(ctx)
		}
		return c.take(ctx)
	}
	args := redis.XReadGroupArgs{Group: c.group, Consumer: c.consumer, Streams: []string{c.stream, c.rereadFrom}, Count: entriesPerRead, Block: readWait}
	entries, err := entriesOf(c.server.XReadGroup(ctx, &args))
	if len(entries) == 0 {
		c.rereadFrom, c.inHand = "", nil
		return nil, err
	}
	c.rereadFrom = entries[len(entries)-1].ID
	return slices.DeleteFunc(entries, func(entry redis.XMessage) bool { return c.inHand[entry.ID] }), nil
}

// reclaim takes over the entries of tasks that no longer exist, and those that strangers have left
// for too long. A fellow task keeps its own however long they queue, since it would be restarted.
func (c *consumer) reclaim(ctx context.Context) error {
	summary, err := c.server.XPending(ctx, c.stream, c.group).Result()
	if err != nil {
		return err
	}
	c.nextReclaim = time.Now().Add(min(c.reclaimAfter/2, maxReclaimInterval))
	for owner := range summary.Consumers {
		idle := c.reclaimAfter
		if suffix, ours := strings.CutPrefix(owner, c.prefix); ours {
			// Only one task takes a former task's entries, since nothing else would keep two from both doing so.
			if index, _ := strconv.Atoi(suffix); index < c.tasks || index%c.tasks != c.index {
				continue
			}
			idle = 0
		}
		if err := c.claim(ctx, owner, idle); err != nil {
			return err
		}
	}
	return nil
}

func (c *consumer) claim(ctx context.Context, owner string, idle time.Duration) error {
	for claimed := false; ; claimed = true {
		ids, err := pendingIDs(ctx, c.server, redis.XPendingExtArgs{Stream: c.stream, Group: c.group, Consumer: owner, Idle: idle, End: "+"})
		if err != nil || len(ids) == 0 {
			if claimed {
				c.reread()
			}
			return err
		}
		claim := redis.XClaimArgs{Stream: c.stream, Group: c.group, Consumer: c.consumer, MinIdle: idle, Messages: ids}
		if err := c.server.XClaimJustID(ctx, &claim).Err(); err != nil {
			return err
		}
	}
}

func (c *consumer) commit(ctx context.Context, p position) error {
	const idsPerCommand = 4096
	c.heldMutex.Lock()
	settled := c.held[:p.Count-c.acked]
	c.heldMutex.Unlock()
	for ids := range slices.Chunk(settled, idsPerCommand) {
		if err := c.server.XAck(ctx, c.stream, c.group, ids...).Err(); err != nil {
			return err
		}
		c.heldMutex.Lock()
		c.held, c.acked = c.held[len(ids):], c.acked+len(ids)
		c.heldMutex.Unlock()
	}
	return saveTally(ctx, c.server, c.stream, c.group, c.index, c.reached())
}
