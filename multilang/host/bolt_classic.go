package host

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"rainband/multilang/component"
	"rainband/multilang/protocol"
)

// Ids that no tuple has.
const (
	tickID      = -1
	heartbeatID = -2
)

const (
	gatherTime = 2 * time.Millisecond
	// napBacklog is how many unsettled tuples show that the child has work for a while.
	napBacklog = 64
)

// classicBolt speaks Storm's protocol. A full pipe is no backpressure on Storm's libraries, and
// unacked tuples may be held on purpose, so each call ends in a heartbeat whose answer closes it.
type classicBolt struct {
	child  *child
	out    component.BoltOutput
	packer packer

	mu   sync.Mutex
	open []component.CallID // calls whose heartbeat is unanswered, oldest first

	// backlog is roughly how many tuples of open calls the child has yet to settle.
	backlog atomic.Int64
	// backstop flushes gathered output if the child falls silent.
	backstop *time.Timer

	// Owned by the reading goroutine.
	flushed                 time.Time
	gathering, asksForTasks bool
	anchors                 []component.TupleID
	heard                   bool
	syncs                   syncFilter
}

func newClassicBolt(child *child, out component.BoltOutput) *classicBolt {
	b := &classicBolt{child: child, out: out, packer: packer{writer: child.writer}, backstop: time.AfterFunc(time.Hour, out.Flush)}
	b.backstop.Stop()
	return b
}

// awaitInitialisation waits for the answer to a first heartbeat. Storm's libraries give their pid
// before they run the user's initialisation, and a failure there is a failed start.
func (b *classicBolt) awaitInitialisation() error {
	b.endCall(0)
	for len(b.open) > 0 {
		m, err := b.child.read()
		if err == nil {
			err = b.handle(m)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *classicBolt) Process(call component.CallID, batch component.Batch) error {
	source := fmt.Appendf(nil, `","comp":%s,"stream":%s,"task":%d,"tuple":`, quote(batch.Component), quote(batch.Stream), batch.Task)
	b.backlog.Add(int64(batch.Tuples.Len()))
	for i := range batch.Tuples.Len() {
		text := strconv.AppendUint(append(b.packer.text, `{"id":"`...), uint64(batch.First)+uint64(i), 10)
		b.packer.text = append(protocol.AppendASCII(append(text, source...), batch.Tuples.At(i)), '}')
		b.packer.endMessage()
	}
	b.endCall(call)
	return nil
}

func (b *classicBolt) Tick(call component.CallID) error {
	seconds, err := json.Marshal(b.child.task.Conf["topology.tick.tuple.freq.secs"])
	if err != nil {
		return err
	}
	b.packer.text = fmt.Appendf(b.packer.text, `{"id":"%d","comp":"__system","stream":"__tick","task":-1,"tuple":[%s]}`, tickID, seconds)
	b.packer.endMessage()
	b.endCall(call)
	return nil
}

func (b *classicBolt) Finish(component.CallID) error {
	return errors.New("the classic gear has no finish call")
}

func (b *classicBolt) endCall(call component.CallID) {
	b.mu.Lock()
	b.open = append(b.open, call)
	b.mu.Unlock()
	b.packer.text = fmt.Appendf(b.packer.text, `{"id":"%d","comp":null,"stream":"__heartbeat","task":-1,"tuple":[]}`, heartbeatID)
	b.packer.endMessage()
	b.packer.flush()
}

// oldestCall returns the call that the child is working on, or 0, and can take it off the list.
func (b *classicBolt) oldestCall(remove bool) component.CallID {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.open) == 0 {
		return 0
	}
	call := b.open[0]
	if remove {
		if b.open = b.open[1:]; len(b.open) == 0 {
			b.backlog.Store(0)
		}
	}
	return call
}

// flush runs whenever the reader has caught up with the child, which writes each message by itself.
// In the middle of a call, output gathers for a moment, so that it travels on in batches.
func (b *classicBolt) flush() {
	call := b.oldestCall(false)
	if call != 0 && time.Since(b.flushed) < gatherTime {
		if !b.gathering {
			b.gathering = true
			b.backstop.Reset(2 * gatherTime)
		}
		// A child that waits for no task ids runs on meanwhile, and is then read many messages at a time.
		if !b.asksForTasks && b.backlog.Load() > napBacklog {
			time.Sleep(gatherTime / 4)
		}
		return
	}
	if b.heard && call != 0 { // any message is a sign of life, as in Storm
		b.out.Progress(call, 0)
	}
	b.backstop.Stop()
	b.heard, b.gathering = false, false
	b.out.Flush()
	b.flushed = time.Now()
}

func (b *classicBolt) handle(m *message) error {
	b.heard = true
	answersHeartbeat := b.syncs.admit(m)
	switch m.Command {
	case "emit":
		return b.emit(m)
	case "ack", "fail":
		b.backlog.Add(-1)
		answersHeartbeat = b.settle(m)
	case "sync":
	default:
		b.child.other(m)
	}
	if answersHeartbeat {
		if call := b.oldestCall(true); call != 0 {
			b.out.Done(call, nil)
		}
	}
	return nil
}

func (b *classicBolt) settle(m *message) (wasHeartbeat bool) {
	switch id := classicID(m.ID); {
	case id == tickID:
	case id == heartbeatID:
		b.child.warnOnce("the bolt settled a heartbeat, which it should answer with `sync` alone")
		b.syncs.skipNext = true
		return true
	case m.Command == "ack":
		b.out.Ack(component.TupleID(id))
	default:
		b.out.Fail(errors.New(cmp.Or(b.child.lastError, "the bolt failed the tuple")), component.TupleID(id))
	}
	if m.Command == "ack" {
		b.child.lastError = ""
	}
	return false
}

func (b *classicBolt) emit(m *message) error {
	emission, err := m.classicEmission()
	if err != nil {
		return err
	}
	b.anchors = b.anchors[:0]
	for text := range bytes.SplitSeq(bytes.Trim(m.Anchors, "[] \t\r\n"), []byte(",")) {
		if id := classicID(text); id >= 0 && !isNull(text) {
			b.anchors = append(b.anchors, component.TupleID(id))
		}
	}
	tasks := b.out.Emit(emission, component.Anchoring{All: b.anchors, Untracked: len(b.anchors) == 0})
	if emission.WantTasks {
		b.asksForTasks = b.child.taskIDs.answer(tasks[0])
	}
	return nil
}

// classicID reads an id that we gave out. Anything else becomes 0, which no tuple has.
func classicID(text []byte) int64 {
	id, err := strconv.ParseInt(string(bytes.Trim(text, "\" \t\r\n")), 10, 64)
	if err != nil || id < heartbeatID {
		return 0
	}
	return id
}

// syncFilter tells a `sync` that answers a heartbeat from one that does not. pystorm sends a
// spare one after it has logged and reported an exception.
type syncFilter struct{ afterErrorLog, skipNext bool }

func (f *syncFilter) admit(m *message) bool {
	admitted := m.Command == "sync" && !f.skipNext
	f.skipNext = m.Command == "error" && f.afterErrorLog
	f.afterErrorLog = m.Command == "log" && m.Level == json.Number("4")
	return admitted
}
