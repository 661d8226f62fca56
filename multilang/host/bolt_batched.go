package host

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"rainband/multilang/component"
	"rainband/multilang/protocol"
)

type batchedBolt struct {
	child *child
	out   component.BoltOutput
	flat  bool   // the child takes tuples of one field as bare values
	text  []byte // reused by Process
}

func (b *batchedBolt) Process(call component.CallID, batch component.Batch) error {
	if b.text = append(b.text[:0], `{"command":"batch",`...); batch.Kind != component.InputBatch {
		b.text = fmt.Appendf(b.text, `"kind":"%s",`, batch.Kind)
	}
	b.text = fmt.Appendf(b.text, `"call":%d,"first":%d,"comp":%s,"stream":%s,"task":%d,`,
		call, batch.First, quote(batch.Component), quote(batch.Stream), batch.Task)
	if b.flat && batch.Tuples.Width() == 1 {
		b.text = batch.Tuples.AppendBare(append(b.text, `"values":[`...))
	} else {
		b.text = append(append(b.text, `"tuples":[`...), batch.Tuples.Joined()...)
	}
	b.text = append(b.text, "]}"+protocol.Terminator...)
	b.child.writer.send(b.text)
	return nil
}

func (b *batchedBolt) Tick(call component.CallID) error   { return b.call("tick", call) }
func (b *batchedBolt) Finish(call component.CallID) error { return b.call("finish", call) }

func (b *batchedBolt) call(command string, call component.CallID) error {
	b.child.writer.send(fmt.Appendf(nil, `{"command":"%s","call":%d}%s`, command, call, protocol.Terminator))
	return nil
}

func (b *batchedBolt) handle(m *message) error {
	switch m.Command {
	case "emit":
		return b.emit(m)
	case "state", "forget":
		state, keepsState := b.out.(component.StateOutput)
		switch {
		case !keepsState || !b.child.task.State:
			return errors.New("it sent state, but the bolt has no `state` in the topology")
		case m.Command == "state":
			state.SetState(m.tuples)
		default:
			state.ForgetState(m.tuples)
		}
	case "progress":
		b.out.Progress(component.CallID(m.Call), m.Count)
	case "done":
		var err error
		if m.Error != "" {
			err = m.cause()
		}
		b.out.Done(component.CallID(m.Call), err)
	case "ack", "fail", "reject", "extend":
		return b.settle(m)
	default:
		b.child.other(m)
	}
	return nil
}

func (b *batchedBolt) settle(m *message) error {
	ids, err := tupleIDs(m.IDs)
	if err != nil {
		return err
	}
	switch m.Command {
	case "ack":
		b.out.Ack(ids...)
	case "fail":
		b.out.Fail(m.cause(), ids...)
	case "reject":
		b.out.Reject(m.cause(), ids...)
	case "extend":
		const longest = 365 * 24 * 3600
		b.out.Extend(time.Duration(min(max(m.Secs, 0), longest)*float64(time.Second)), ids...)
	}
	return nil
}

func (b *batchedBolt) emit(m *message) error {
	anchoring := component.Anchoring{First: component.TupleID(m.First), Counts: m.Counts}
	switch {
	case m.Counts != nil:
		left := m.tuples.Len()
		for _, count := range m.Counts {
			if left -= count; count < 0 || left < 0 {
				left = -1
				break
			}
		}
		if left != 0 {
			return fmt.Errorf("the counts of an emit do not add up to its %d tuples", m.tuples.Len())
		}
	case !isNull(m.Anchors):
		if err := envelopes.Unmarshal(m.Anchors, &anchoring.All); err != nil {
			return fmt.Errorf("the anchors of an emit are not a list of ids: %.100s", m.Anchors)
		}
		anchoring.Untracked = len(anchoring.All) == 0
	}
	emission := m.batchedEmission()
	if tasks := b.out.Emit(emission, anchoring); emission.WantTasks {
		return b.child.writer.sendTaskLists(tasks)
	}
	return nil
}

func (m *message) cause() error {
	if m.Error == "" {
		return errors.New("the bolt failed the tuple")
	}
	return errors.New(strings.TrimSpace(m.Error))
}

func tupleIDs(texts []json.RawMessage) ([]component.TupleID, error) {
	ids := make([]component.TupleID, len(texts))
	for i, text := range texts {
		id, err := strconv.ParseUint(strings.TrimSpace(string(text)), 10, 64)
		if err != nil {
			return nil, fmt.Errorf("%.40s is not a tuple id", text)
		}
		ids[i] = component.TupleID(id)
	}
	return ids, nil
}

func isNull(text json.RawMessage) bool {
	return len(text) == 0 || string(bytes.TrimSpace(text)) == "null"
}
