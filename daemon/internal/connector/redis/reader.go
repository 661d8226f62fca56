package redis

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/redis/go-redis/v9"

	"rainband/multilang/component"
)

// reader takes new entries from a stream, and reports those that were removed before anyone took them.
// Each read shares a transaction with XINFO, so that the two describe the same moment.
type reader struct {
	server *server
	out    component.Reporter
	stream string
	// group is empty unless entries are taken as its member, named consumer.
	group, consumer string
	// blind says that the user may not run what the tally needs.
	blind    bool
	caughtUp bool
	// delivered is the group's entries-read at tally.after, or zero, and connections is that of the inquiry.
	delivered, connections int64

	mutex sync.Mutex
	tally tally // guarded by mutex, but for reads by the goroutine that takes entries
}

// inquiry is the XINFO commands of one transaction.
type inquiry struct {
	stream, groups *redis.Cmd
	// connections is the server's count before it.
	connections int64
}

// open takes a first look at the stream. The tally must be set.
func (r *reader) open(ctx context.Context, task *component.Task) error {
	pipe := r.server.TxPipeline()
	asked := r.inquire(ctx, pipe)
	pipe.XRead(ctx, &redis.XReadArgs{Streams: []string{r.stream, "$"}, Block: -1})
	commands, err := pipe.Exec(ctx)
	if r.blind = slices.ContainsFunc(commands, func(c redis.Cmder) bool { return hasCode(c.Err(), "NOPERM") }); r.blind {
		task.Log.Warn("entries that are trimmed unread will not be reported, since the Redis user may not run all of MULTI, EXEC, XINFO and XREAD")
	} else if err != nil && !hasCode(err, "") {
		return err
	}
	r.check(asked, unknown)
	return nil
}

// take returns the next entries, or none after a short wait.
func (r *reader) take(ctx context.Context) ([]redis.XMessage, error) {
	if r.blind {
		return r.takeUnchecked(ctx)
	}
	if r.caughtUp { // A transaction cannot wait.
		if _, err := entriesOf(r.server.XRead(ctx, &redis.XReadArgs{Streams: []string{r.stream, r.tally.after}, Count: 1, Block: readWait})); err != nil {
			return nil, err
		}
	}
	pipe := r.server.TxPipeline()
	asked, read := r.inquire(ctx, pipe), r.request(ctx, pipe)
	if _, err := pipe.Exec(ctx); hasCode(err, "EXECABORT", "OOM") { // A full server refuses transactions, but not reads.
		return r.takeUnchecked(ctx)
	}
	entries, err := entriesOf(read)
	if err != nil {
		return nil, err
	}
	ahead := int64(unknown)
	if r.caughtUp = len(entries) < entriesPerRead; r.caughtUp {
		ahead = int64(len(entries))
	}
	r.check(asked, ahead)
	r.advance(entries)
	return entries, nil
}

func (r *reader) takeUnchecked(ctx context.Context) ([]redis.XMessage, error) {
	entries, err := entriesOf(r.request(ctx, r.server))
	if r.caughtUp = false; r.group != "" && len(entries) > 0 {
		r.restart(tally{passed: unknown}) // Other members may have read in between.
	}
	r.advance(entries)
	return entries, err
}

// request waits for entries only outside a transaction.
func (r *reader) request(ctx context.Context, via redis.Cmdable) *redis.XStreamSliceCmd {
	if r.group == "" {
		return via.XRead(ctx, &redis.XReadArgs{Streams: []string{r.stream, r.tally.after}, Count: entriesPerRead, Block: readWait})
	}
	return via.XReadGroup(ctx, &redis.XReadGroupArgs{Group: r.group, Consumer: r.consumer, Streams: []string{r.stream, ">"}, Count: entriesPerRead, Block: readWait})
}

func (r *reader) inquire(ctx context.Context, pipe redis.Pipeliner) (asked inquiry) {
	asked.connections = r.server.connections.Load()
	if asked.stream = pipe.Do(ctx, "XINFO", "STREAM", r.stream); r.group != "" {
		asked.groups = pipe.Do(ctx, "XINFO", "GROUPS", r.stream)
	}
	return asked
}

func (r *reader) check(asked inquiry, ahead int64) {
	if err := asked.stream.Err(); err != nil && !hasCode(err, "ERR no such key") {
		return
	}
	r.mutex.Lock()
	if asked.groups != nil {
		r.followGroup(asked)
	}
	info := asked.stream.Val()
	now := extent{added: named[int64](info, "entries-added"), length: named[int64](info, "length"), last: named[string](info, "last-generated-id")}
	if entry := named[[]any](info, "first-entry"); len(entry) > 0 {
		now.first, _ = entry[0].(string)
	}
	lost := r.tally.check(now, ahead)
	r.mutex.Unlock()
	if lost > 0 {
		r.out.Error(fmt.Errorf("the stream %s lost at least %d of its entries, trimmed or deleted before they were read; going on with those that are left", r.stream, lost))
	}
}

// followGroup moves the tally past what the group's other members have read. A server that restarts or
// fails over may come back with too low an entries-read, so only its growth on the same connections counts.
func (r *reader) followGroup(asked inquiry) {
	groups, _ := asked.groups.Val().([]any)
	var group any
	if at := slices.IndexFunc(groups, func(group any) bool { return named[string](group, "name") == r.group }); at >= 0 {
		group = groups[at]
	}
	after, delivered := named[string](group, "last-delivered-id"), named[int64](group, "entries-read")
	switch {
	case after == r.tally.after:
	case r.delivered > 0 && delivered > r.delivered && r.server.connections.Load() == r.connections:
		r.tally.advance(after, delivered-r.delivered)
	default:
		r.tally = tally{after: after, passed: unknown}
	}
	r.tally.added = 0 // What a forgetful server lost, other members may have read.
	r.delivered, r.connections = delivered, asked.connections
}

func (r *reader) advance(entries []redis.XMessage) {
	if len(entries) == 0 {
		return
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.tally.advance(entries[len(entries)-1].ID, int64(len(entries))); r.delivered > 0 {
		r.delivered += int64(len(entries))
	}
}

func (r *reader) restart(from tally) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.tally, r.delivered, r.caughtUp = from, 0, false
}

// reached may run beside take.
func (r *reader) reached() tally {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.tally
}

// named returns a value from a reply of alternating names and values, or zero.
func named[T any](reply any, name string) (value T) {
	pairs, _ := reply.([]any)
	for i := 0; i+1 < len(pairs); i += 2 {
		if key, _ := pairs[i].(string); key == name {
			value, _ = pairs[i+1].(T)
		}
	}
	return value
}
