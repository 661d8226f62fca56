package transcript

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"time"

	"rainband/multilang/component"
	"rainband/multilang/protocol"
)

const messageLimit = 64 << 20

// Wire plays the host of the batched gear, and enters what the child says in a ledger.
// It reads only when told to, and is for one goroutine.
type Wire struct {
	// Reader reads the child's messages.
	Reader *protocol.Reader
	// Accepted is the child's answer to the handshake, once that has come.
	Accepted *protocol.Acceptance

	ledger *Ledger
	writer io.Writer
}

// NewWire returns the host's end of a child's stdout and stdin.
func NewWire(from io.Reader, to io.Writer, ledger *Ledger) *Wire {
	return &Wire{Reader: protocol.NewReader(from, messageLimit), ledger: ledger, writer: to}
}

// Greet sends the handshake.
func (w *Wire) Greet(hello protocol.Handshake, offer protocol.Offer) error {
	conf := map[string]any{protocol.OfferKey: offer}
	maps.Copy(conf, hello.Conf)
	hello.Conf = conf
	return w.write(hello)
}

// Call sends a call, which is any value that encodes as one.
func (w *Wire) Call(message any) error {
	var call struct {
		Call   component.CallID
		First  component.TupleID
		Tuples []json.RawMessage
		Values []json.RawMessage
	}
	text, err := json.Marshal(message)
	if err == nil {
		err = json.Unmarshal(text, &call)
	}
	if err != nil {
		return err
	}
	if call.Call != 0 { // a message about state is no call
		w.ledger.Begin(call.Call, call.First, len(call.Tuples)+len(call.Values))
	}
	return w.write(message)
}

// SetState sets keys in the child's copy of its state.
func (w *Wire) SetState(entries component.Tuples) error { return w.writeState("state", &entries) }

// ForgetState removes keys from the child's copy of its state.
func (w *Wire) ForgetState(keys component.Tuples) error { return w.writeState("forget", &keys) }

func (w *Wire) writeState(command string, rows *component.Tuples) error {
	if rows.Len() == 0 {
		return nil
	}
	return w.write(map[string]any{"command": command, "tuples": json.RawMessage(fmt.Sprintf("[%s]", rows.Joined()))})
}

func (w *Wire) write(message any) error {
	encoder := json.NewEncoder(w.writer)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(message); err != nil {
		return err
	}
	_, err := io.WriteString(w.writer, protocol.Terminator[1:]) // Encode wrote the first newline
	return err
}

// Receive reads one message and acts on it. The error is io.EOF when the child's output has ended.
func (w *Wire) Receive() error {
	frame, err := w.Reader.Next()
	if err != nil {
		return err
	}
	var reply protocol.Reply
	if err = json.Unmarshal(frame.Envelope, &reply); err == nil {
		err = w.dispatch(&reply, frame.Tuples)
	}
	if err != nil {
		return fmt.Errorf("%w, in %.200s", err, frame.Envelope)
	}
	return nil
}

func (w *Wire) dispatch(reply *protocol.Reply, tuples component.Tuples) error {
	switch {
	case reply.Command == "log":
		level, given := reply.Level.(float64)
		if !given {
			level = 2
		}
		w.ledger.Note(Event{Kind: Log, Text: fmt.Sprint(reply.Msg), Number: level})
	case reply.Command == "error":
		w.ledger.Error(fmt.Errorf("%v", reply.Msg))
	case w.Accepted == nil:
		return w.accept(reply)
	case reply.Command == "emit":
		return w.emit(reply, tuples)
	case reply.Command == "progress":
		w.ledger.Progress(component.CallID(reply.Call), reply.Count)
	case reply.Command == "done":
		w.ledger.close(Event{Kind: Done, Call: reply.Call, End: reply.End, Text: reply.Error, Position: reply.Position})
	case reply.Command == "state":
		w.ledger.SetState(tuples)
	case reply.Command == "forget":
		w.ledger.ForgetState(tuples)
	case reply.Command == "metrics":
		w.measure(reply)
	default:
		return w.settle(reply)
	}
	return nil
}

func (w *Wire) accept(reply *protocol.Reply) error {
	switch {
	case reply.Pid == nil:
		return errors.New("only log and error may come before the pid")
	case reply.Batch == nil:
		return errors.New("the child chose the classic gear, not the batched one")
	case reply.Batch.Version != protocol.Version:
		return fmt.Errorf("the child speaks version %d, not %d", reply.Batch.Version, protocol.Version)
	}
	w.Accepted = reply.Batch
	w.ledger.SetManualAck(reply.Batch.ManualAck)
	return nil
}

func (w *Wire) measure(reply *protocol.Reply) {
	value, given := reply.Params.(float64)
	switch {
	case reply.Kind == "gauge":
		w.ledger.Gauge(reply.Name, value)
	case given:
		w.ledger.Count(reply.Name, value)
	default:
		w.ledger.Count(reply.Name, 1)
	}
}

func (w *Wire) emit(reply *protocol.Reply, tuples component.Tuples) error {
	emission := component.Emission{Stream: reply.Stream, Task: reply.Task, Tuples: tuples}
	var tasks [][]int
	if w.Accepted.Role == protocol.RoleSpout {
		tasks = SpoutLedger{w.ledger}.Emit(emission, reply.IDs)
	} else {
		anchoring := component.Anchoring{First: component.TupleID(reply.First), Counts: reply.Counts}
		if reply.Anchors != nil {
			if err := json.Unmarshal(reply.Anchors, &anchoring.All); err != nil {
				return err
			}
			anchoring.Untracked = len(anchoring.All) == 0
		}
		tasks = w.ledger.Emit(emission, anchoring)
	}
	if reply.NeedTaskIDs == nil || !*reply.NeedTaskIDs {
		return nil
	}
	return w.write(map[string]any{"command": "task_ids", "tasks": tasks})
}

func (w *Wire) settle(reply *protocol.Reply) error {
	ids := make([]component.TupleID, len(reply.IDs))
	for i, id := range reply.IDs {
		if err := json.Unmarshal(id, &ids[i]); err != nil {
			return err
		}
	}
	switch reply.Command {
	case "ack":
		w.ledger.Ack(ids...)
	case "fail":
		w.ledger.Fail(errors.New(reply.Error), ids...)
	case "reject":
		w.ledger.Reject(errors.New(reply.Error), ids...)
	case "extend":
		w.ledger.Extend(time.Duration(reply.Secs*float64(time.Second)), ids...)
	default:
		return errors.New("the batched gear has no such command")
	}
	return nil
}
