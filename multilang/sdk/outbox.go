package sdk

import (
	"encoding/json"
	"slices"
	"strconv"

	"rainband/multilang/protocol"
)

// An outbox is sent once it holds this much, even in the middle of one input.
const (
	maxBufferedTuples = 4096
	maxBufferedBytes  = 256 << 10
)

// route is where an emit goes and what it is anchored to.
type route struct {
	stream string
	task   int
	// input is the id of the one tuple that it is anchored to; if zero, anchors decides.
	input uint64
	// anchors is a JSON list of ids, or empty for a new record.
	anchors   string
	needTasks bool
}

// equal is quicker than ==, which compares even empty strings by a call.
func (r *route) equal(other *route) bool {
	return r.input == other.input && r.task == other.task && r.needTasks == other.needTasks &&
		sameText(r.stream, other.stream) && sameText(r.anchors, other.anchors)
}

func sameText(a, b string) bool { return len(a)+len(b) == 0 || a == b }

// span is consecutive tuples with one route.
type span struct {
	route
	count int
	// Each is the offset past the span's part of the outbox's field of that name.
	tuples, ids int
}

// outbox buffers emits, and the messages that must follow them.
type outbox struct {
	// tuples and a spout's ids are JSON values, each followed by a comma.
	tuples, ids []byte
	spans       []span
	count       int
	// kept is how many spans are safe from drop.
	kept  int
	after []byte
}

// add records the tuple that has just been appended to tuples.
func (b *outbox) add(to *route) {
	if len(b.spans) == b.kept || !b.spans[len(b.spans)-1].equal(to) {
		b.spans = append(b.spans, span{route: *to})
	}
	last := &b.spans[len(b.spans)-1]
	last.count, last.tuples, last.ids = last.count+1, len(b.tuples), len(b.ids)
	b.count++
}

// keep makes the emits so far safe from drop.
func (b *outbox) keep() { b.kept = len(b.spans) }

// drop forgets the emits since keep.
func (b *outbox) drop() {
	var last span
	if b.spans = b.spans[:b.kept]; b.kept > 0 {
		last = b.spans[b.kept-1]
	}
	b.tuples, b.ids = b.tuples[:last.tuples], b.ids[:last.ids]
}

// follow adds a message that is sent after the emits.
func (b *outbox) follow(message protocol.Reply) { b.after = appendMessage(b.after, message) }

// drain appends the buffered messages to into, and empties the outbox.
func (b *outbox) drain(into []byte) []byte {
	var previous span
	for rest := b.spans; len(rest) > 0; {
		group := rest[:groupLength(rest)]
		last := group[len(group)-1]
		into = appendRoute(append(into, `{"command":"emit"`...), group)
		into = appendList(append(into, `,"tuples":`...), b.tuples[previous.tuples:last.tuples])
		if last.ids > previous.ids {
			into = appendList(append(into, `,"ids":`...), b.ids[previous.ids:last.ids])
		}
		into = append(into, "}"+protocol.Terminator...)
		previous, rest = last, rest[len(group):]
	}
	into = append(into, b.after...)
	*b = outbox{tuples: b.tuples[:0], ids: b.ids[:0], spans: b.spans[:0], after: b.after[:0]}
	return into
}

// maxGap is the most inputs without emits that one message's counts pass over.
const maxGap = 64

// groupLength returns how many of the spans, from the first, fit in one message.
func groupLength(spans []span) int {
	for i := 1; i < len(spans); i++ {
		previous, next := spans[i-1].route, spans[i].route
		if previous.input != 0 && next.input >= previous.input && next.input-previous.input <= maxGap {
			next.input = previous.input
		}
		if next != previous {
			return i
		}
	}
	return len(spans)
}

func appendRoute(into []byte, group []span) []byte {
	first := group[0]
	if first.stream != "" {
		stream, _ := json.Marshal(first.stream) // a string always encodes
		into = append(append(into, `,"stream":`...), stream...)
	}
	if first.task != 0 {
		into = strconv.AppendInt(append(into, `,"task":`...), int64(first.task), 10)
	}
	if first.needTasks {
		into = append(into, `,"need_task_ids":true`...)
	}
	if first.anchors != "" {
		into = append(append(into, `,"anchors":`...), first.anchors...)
	}
	if first.input == 0 {
		return into
	}
	into = strconv.AppendUint(append(into, `,"first":`...), first.input, 10)
	into = append(into, `,"counts":[`...)
	input, count := first.input, 0
	for _, next := range group {
		for ; input < next.input; input, count = input+1, 0 {
			into = append(strconv.AppendInt(into, int64(count), 10), ',')
		}
		count += next.count
	}
	return append(strconv.AppendInt(into, int64(count), 10), ']')
}

// appendList brackets values that are each followed by a comma.
func appendList(into, values []byte) []byte {
	return append(append(append(into, '['), values[:len(values)-1]...), ']')
}

// appendMessage appends a message that holds none of the user's values, and so always encodes.
func appendMessage(into []byte, message protocol.Reply) []byte {
	text, _ := json.Marshal(message)
	return append(append(slices.Grow(into, len(text)), text...), protocol.Terminator...)
}
