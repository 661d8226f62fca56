package bridge

import (
	"fmt"
	"strings"

	"rainband/multilang/sdk"
)

const (
	// maxRun is the most tuples in one line of code. Old versions of Bash index an array in linear time.
	maxRun = 512
	// busyRun is how many tuples keep Bash busy for longer than a nap.
	busyRun = 48
)

// newBolt has just the methods that the script has handlers for, where the worker treats it differently for them.
func newBolt(s *script) sdk.Bolt {
	base := &bolt{script: s}
	switch finishes, batches := s.handlers["finish"], s.handlers["process_batch"]; {
	case finishes && batches:
		return struct {
			batchBolt
			finisher
		}{batchBolt{base}, finisher{s}}
	case finishes:
		return struct {
			*bolt
			finisher
		}{base, finisher{s}}
	case batches:
		return batchBolt{base}
	}
	return base
}

type finisher struct{ of *script }

func (f finisher) Finish(out *sdk.Output) error { return f.of.handle("finish", out) }

// bolt sends Bash a run of tuples at once, and matches the answers to them as the SDK asks for each.
type bolt struct {
	*script
	// coming is the tuples of the batch that Process has not been called on.
	coming []sdk.Tuple
	// number is the RAINBAND_TUPLE of the latest tuple, and last that of the last in the running line.
	number, last uint64
}

func (b *bolt) Tick(out *sdk.Output) error { return b.handle("process_tick", out) }

func (b *bolt) Preview(batch []sdk.Tuple) { b.coming = batch }

func (b *bolt) Process(in sdk.Tuple, out *sdk.Output) error {
	if len(b.coming) == 0 {
		b.coming = []sdk.Tuple{in}
	}
	run := b.coming
	b.coming = b.coming[1:]
	if b.number++; b.number > b.last {
		if err := b.start(run); err != nil {
			return err
		}
	}
	if b.options.ManualAck {
		b.held[b.number] = in
	}
	b.busy = b.last-b.number >= busyRun && !b.stateful
	current := turn{script: b.script, handler: "process", out: out, inputs: run[:1], number: b.number}
	err := current.outcome(b.follow(&current))
	if b.busy = false; err != nil {
		delete(b.held, b.number)
	}
	return err
}

// follow obeys the answers about one tuple and returns its status. Bash reports few successes: an
// answer about a later tuple implies one.
func (b *bolt) follow(current *turn) (status string) {
	status = "0"
	for b.peek().tuple <= b.number {
		switch next := b.next(); {
		case next.verb == verbEnd:
			b.last = b.number // if Bash abandoned the line, the rest of the run is sent again
			if next.args[0] != "0" {
				return next.args[0]
			}
			return status
		case next.tuple < b.number:
			b.task.ReportError(fmt.Errorf("ignored `%s` from a job that outlived its call of process", next.verb))
		case next.verb != verbReport:
			current.obey(next)
		case b.number < b.last:
			return next.args[0]
		default:
			status = next.args[0]
		}
	}
	return status
}

// start sends tuples from the start of run, up to one that Bash cannot carry. That fails when it is first.
func (b *bolt) start(run []sdk.Tuple) error {
	lists := make([][]byte, run[0].Len())
	for i, tuple := range run[:min(len(run), maxRun)] {
		if err := appendToLists(lists, tuple); err != nil {
			if i == 0 {
				return err
			}
			break
		}
		b.last = b.number + uint64(i)
	}
	var code, args strings.Builder
	code.WriteString(describeSource(run[0]))
	for i, list := range lists {
		fmt.Fprintf(&code, "__rainband_%d=([%d]=%s); ", i, b.number, list)
		fmt.Fprintf(&args, ` "${__rainband_%d[RAINBAND_TUPLE]}"`, i)
	}
	// Bash spells out the head of a loop on each turn, so a list of the numbers would cost more than the calls.
	fmt.Fprintf(&code, `for RAINBAND_TUPLE in {%d..%d}; do process%s; `, b.number, b.last, args.String())
	code.WriteString(`case $?${EPOCHREALTIME-} in "$__rainband_calm"*) ;; *) __rainband_report $? ;; esac; done`)
	b.send(code.String())
	return nil
}

// appendToLists adds each value to the list of its field. After an error, the lists may be uneven.
func appendToLists(lists [][]byte, tuple sdk.Tuple) error {
	for i := range lists {
		longer, err := appendValue(lists[i], tuple, i)
		if err != nil {
			return err
		}
		lists[i] = longer
	}
	return nil
}

func appendValue(into []byte, tuple sdk.Tuple, i int) ([]byte, error) {
	into, err := appendWord(into, tuple.At(i))
	if err != nil {
		return nil, fmt.Errorf("value %d: %w", i+1, err)
	}
	return append(into, ' '), nil
}

func describeSource(tuple sdk.Tuple) string {
	var fields []byte
	for _, field := range tuple.Fields() {
		fields = append(appendQuoted(fields, []byte(field)), ' ')
	}
	return fmt.Sprintf("RAINBAND_SOURCE=%s RAINBAND_STREAM=%s RAINBAND_SOURCE_TASK=%d RAINBAND_FIELDS=(%s); ",
		quote(tuple.Component()), quote(tuple.Stream()), tuple.Task(), fields)
}

// batchBolt passes the values of a whole batch to one call.
type batchBolt struct{ *bolt }

func (b batchBolt) ProcessBatch(batch []sdk.Tuple, out *sdk.Output) (err error) {
	code := []byte(describeSource(batch[0]) + "RAINBAND_TUPLE=0; process_batch ")
	for _, tuple := range batch {
		for i := range tuple.Len() {
			if code, err = appendValue(code, tuple, i); err != nil {
				return err
			}
		}
	}
	return b.call(&turn{script: b.script, handler: "process_batch", out: out, inputs: batch}, string(code))
}
