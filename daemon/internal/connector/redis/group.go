package redis

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"
)

// createGroup does nothing to a group that exists.
func createGroup(ctx context.Context, server *server, stream, group, start string) error {
	err := server.XGroupCreateMkStream(ctx, stream, group, start).Err()
	if err == nil {
		return unlessRefused(server.Del(ctx, talliesKey(stream, group)).Err())
	} else if hasCode(err, "BUSYGROUP") {
		return nil
	}
	return err
}

// describeGroup gives a group that does not exist no last id.
func describeGroup(ctx context.Context, server *server, stream, group string) (redis.XInfoGroup, error) {
	groups, err := server.XInfoGroups(ctx, stream).Result()
	if at := slices.IndexFunc(groups, func(info redis.XInfoGroup) bool { return info.Name == group }); at >= 0 {
		return groups[at], err
	}
	return redis.XInfoGroup{}, err
}

// pendingIDs returns the first of a group's pending entries that match.
func pendingIDs(ctx context.Context, server *server, match redis.XPendingExtArgs) ([]string, error) {
	match.Start, match.Count = "-", entriesPerRead
	pending, err := server.XPendingExt(ctx, &match).Result()
	ids := make([]string, len(pending))
	for i, entry := range pending {
		ids[i] = entry.ID
	}
	return ids, err
}

// talliesKey names the hash in which a group's tallies outlive its tasks, as its place does.
func talliesKey(stream, group string) string { return "rainband:passed:" + stream + ":" + group }

// saveTally does without if the server refuses, since that can only hide a loss.
func saveTally(ctx context.Context, server *server, stream, group string, task int, t tally) error {
	err := server.HSet(ctx, talliesKey(stream, group), strconv.Itoa(task), fmt.Sprint(t.after, " ", t.passed)).Err()
	return unlessRefused(err)
}

// savedTally returns the tally of a group that has reached an id.
func savedTally(ctx context.Context, server *server, stream, group, after string) (tally, error) {
	saved, err := server.HVals(ctx, talliesKey(stream, group)).Result()
	var counts []int64
	for _, text := range saved {
		if number, matches := strings.CutPrefix(text, after+" "); matches {
			if passed, err := strconv.ParseInt(number, 10, 64); err == nil && passed != unknown {
				counts = append(counts, passed)
			}
		}
	}
	if len(counts) == 0 {
		return tally{after: after, passed: unknown}, unlessRefused(err)
	}
	return tally{after: after, passed: slices.Max(counts)}, nil
}

func unlessRefused(err error) error {
	if hasCode(err, "") {
		return nil
	}
	return err
}
