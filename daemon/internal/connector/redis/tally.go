package redis

import (
	"cmp"
	"strings"
)

// unknown, as a number of passed entries, leaves none owed. It is the largest that any reader of JSON keeps whole.
const unknown = 1<<53 - 1

// extent is what XINFO STREAM says at one moment. It is zero for a stream that does not exist.
type extent struct {
	// added counts every entry that the stream ever had. Before Redis 7 it is zero.
	added, length int64
	// first is the id of the oldest entry that is left, and last that of the newest that there ever was.
	first, last string
}

// tally finds entries that left a stream unread. Redis does not say which it has trimmed, so they are
// counted: of those ever added, each has either been passed or must still lie ahead.
type tally struct {
	// after is the id that reading has reached.
	after string
	// passed is how many entries are no longer owed: read, reported lost, or gone before reading began.
	// In doubt it is too high, which can hide a loss but never invent one.
	passed int64
	// added is that of the last extent.
	added int64
}

// check returns how many more entries are sure to be lost. ahead is how many the stream has after
// t.after, or [unknown].
func (t *tally) check(now extent, ahead int64) (lost int64) {
	if now.added < t.added { // The stream was deleted, or the server forgot its newest entries.
		lost = max(t.added-max(t.passed, now.added), 0)
	}
	if t.added = now.added; now.added < now.length || compareIDs(t.after, now.last) > 0 {
		t.passed = unknown
		return lost
	}
	if now.length == 0 || compareIDs(t.after, now.first) < 0 {
		ahead = now.length
	}
	before := min(t.passed, now.added)
	if t.passed = max(before, now.added-now.length); ahead != unknown {
		t.passed = now.added - ahead
	}
	return lost + max(t.passed-before, 0)
}

// advance moves on by count entries, up to and including an id.
func (t *tally) advance(id string, count int64) {
	if t.after = id; t.passed != unknown {
		t.passed += count
	}
}

// compareIDs orders two entry ids, as Redis spells them. An empty one is [beginning].
func compareIDs(a, b string) int {
	timeA, sequenceA, _ := strings.Cut(cmp.Or(a, beginning), "-")
	timeB, sequenceB, _ := strings.Cut(cmp.Or(b, beginning), "-")
	return cmp.Or(cmp.Compare(len(timeA), len(timeB)), cmp.Compare(timeA, timeB),
		cmp.Compare(len(sequenceA), len(sequenceB)), cmp.Compare(sequenceA, sequenceB))
}
