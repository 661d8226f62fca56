package bridge

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"time"

	"rainband/multilang/sdk"
)

// turn is one call of one of the script's handlers.
type turn struct {
	*script
	handler string
	// out is nil in initialize and close.
	out    *sdk.Output
	inputs []sdk.Tuple
	// number is the RAINBAND_TUPLE of the one input of `process`.
	number uint64
	// failure is the first thing that went wrong; note says which command tripped `set -e`.
	failure error
	note    string
	// key is the key of the state that is in hand, if that is not the tuple's.
	key   any
	walks []walk
	// position is what the handler of that name printed.
	position string
}

// outcome turns the handler's status into its result.
func (t *turn) outcome(status string) error {
	switch {
	case t.failure != nil || status == "0":
		return t.failure
	case status == "abandoned":
		return fmt.Errorf("bash abandoned %s at an error in an expansion; its message is in the log", t.handler)
	case t.note != "":
		return errors.New(t.note)
	case status == "1":
		return fmt.Errorf("%s returned status 1 (as it does if it ends with a false `test && command`)", t.handler)
	}
	return fmt.Errorf("%s returned status %s", t.handler, status)
}

func (t *turn) obey(request *answer) {
	if err := t.perform(request.verb, request.args); err != nil {
		t.failure = cmp.Or(t.failure, fmt.Errorf("%s: %w", request.verb, err))
	}
}

func (t *turn) perform(verb string, args []string) error {
	switch verb {
	case "emit":
		return t.emit(emission{values: args})
	case "emit_with", "emit_for_tasks":
		return t.emitWith(args, verb == "emit_for_tasks")
	case "fail_with":
		t.failure = cmp.Or(t.failure, errors.New(cmp.Or(strings.Join(args, " "), t.handler+" called fail_with")))
	case "note":
		t.note = cmp.Or(t.note, args[0])
	case "reject", "fail_tuple", "ack_tuple":
		return t.settle(verb, args)
	case "extend":
		return t.extend(args)
	case "state_get", "state_set", "state_set_json", "state_delete", "state_key", "state_each", "state_next", "state_stop":
		return t.useState(verb, args)
	case "position":
		t.position = args[0]
	case "spout_done":
		t.ended = true
	case "log":
		var level slog.Level
		err := level.UnmarshalText([]byte(args[0]))
		t.task.Logf(level, "%s", strings.Join(args[1:], " "))
		return err
	case "counter":
		return measure(t.task.Count, args)
	case "gauge":
		return measure(t.task.Gauge, args)
	default:
		return errors.New("rainband.sh is from another version of Rainband")
	}
	return nil
}

func measure(record func(name string, value float64), args []string) error {
	value, err := strconv.ParseFloat(args[1], 64)
	if err != nil {
		return fmt.Errorf("%q is not a number", args[1])
	}
	record(args[0], value)
	return nil
}

// tuples returns the held tuples with these numbers, or with none, the handler's own.
func (t *turn) tuples(numbers []string) ([]sdk.Tuple, error) {
	if len(numbers) == 0 {
		if len(t.inputs) == 0 {
			return nil, fmt.Errorf("%s has no tuple in hand", t.handler)
		}
		return t.inputs, nil
	}
	tuples := make([]sdk.Tuple, len(numbers))
	for i, text := range numbers {
		number, _ := strconv.ParseUint(text, 10, 64)
		var known bool
		if tuples[i], known = t.held[number]; !known {
			return nil, fmt.Errorf("%q is not the RAINBAND_TUPLE of an unsettled tuple, under `run_bolt --manual-ack`", text)
		}
	}
	return tuples, nil
}

func (t *turn) settle(verb string, args []string) error {
	why := t.handler + " called " + verb
	if verb != "ack_tuple" && len(args) > 0 {
		why, args = args[0], args[1:]
	}
	tuples, err := t.tuples(args)
	if err != nil || t.out == nil || t.failure != nil {
		return err
	}
	switch verb {
	case "reject":
		t.out.Reject(errors.New(why), tuples...)
	case "fail_tuple":
		t.out.Fail(errors.New(why), tuples...)
	default:
		t.out.Ack(tuples...)
	}
	if len(args) == 0 {
		delete(t.held, t.number)
	}
	for _, text := range args {
		number, _ := strconv.ParseUint(text, 10, 64)
		delete(t.held, number)
	}
	return nil
}

func (t *turn) extend(args []string) (err error) {
	var seconds float64
	if len(args) > 0 {
		if seconds, err = strconv.ParseFloat(args[0], 64); err != nil {
			return fmt.Errorf("%q is not a number of seconds", args[0])
		}
		args = args[1:]
	}
	tuples, err := t.tuples(args)
	if err == nil {
		t.task.Extend(time.Duration(seconds*float64(time.Second)), tuples...)
	}
	return err
}
