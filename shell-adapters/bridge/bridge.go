// Package bridge speaks the protocol for a script that uses rainband.sh, so that Bash never parses or
// writes JSON. It is a component of the Go SDK whose handlers call the script's functions.
package bridge

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"rainband/multilang/protocol"
	"rainband/multilang/sdk"
	"rainband/shell-adapters/columns"
)

// Serve joins a host, on in and out, to a script, which reads code and writes answers. It returns when
// either has gone. The script is told to exit, and to print any fault that ended the work.
func Serve(in io.Reader, out io.Writer, code io.Writer, answers io.Reader) error {
	sh := newShell(code, answers)
	result := make(chan error, 1)
	go func() { result <- serve(sh, in, out) }()
	select {
	case err := <-sh.lost:
		return err
	case err := <-result:
		sh.dismiss(err)
		return nil
	}
}

func serve(sh *shell, in io.Reader, out io.Writer) error {
	s := &script{
		shell: sh, handlers: map[string]bool{}, types: map[string]columns.Converter{},
		options: sdk.Options{Config: map[string]any{}}, held: map[uint64]sdk.Tuple{},
	}
	if err := s.meet(sh.next().args); err != nil {
		return err
	}
	switch {
	case s.role == protocol.RoleSpout && s.handlers["position"] != s.handlers["seek"]:
		return errors.New("define both position and seek, or neither")
	case s.role == protocol.RoleSpout && s.handlers["next_tuple"]:
		return sdk.ServeSpout(spout{s}, in, out)
	case s.role == protocol.RoleSpout:
		return errors.New("define the function next_tuple before run_spout")
	case s.handlers["process"] || s.handlers["process_batch"] || s.handlers["process_window"]:
		return sdk.ServeBolt(newBolt(s), in, out)
	}
	return errors.New("define the function process before run_bolt")
}

// script is what spouts and bolts share.
type script struct {
	*shell
	role     string
	handlers map[string]bool
	types    map[string]columns.Converter
	options  sdk.Options
	task     *sdk.Task
	// held is the tuples that a bolt with manual acks has yet to settle, by RAINBAND_TUPLE.
	held  map[uint64]sdk.Tuple
	ended bool
	// stateful says that the script waits for answers, which must then not be left to pile up.
	stateful bool
}

// meet reads the script's introduction: a kind, a name and a value, over and over.
func (s *script) meet(words []string) (err error) {
	for entry := range slices.Chunk(words, 3) {
		switch kind, name, value := entry[0], entry[1], entry[2]; kind {
		case "role":
			s.role = name
		case "handler":
			s.handlers[name] = true
		case "feature":
			s.readsBySize = true
		case "option":
			if s.options.ManualAck = name == "--manual-ack"; !s.options.ManualAck {
				return fmt.Errorf("%q is not an option; the only one is --manual-ack", name)
			}
		case "type":
			if s.types[name], err = columns.ConverterFor(name, value); err != nil {
				return fmt.Errorf("field_types: %w", err)
			}
		case "config":
			if s.options.Config[name] = value; json.Valid([]byte(value)) {
				s.options.Config[name] = sdk.Value(value)
			}
		}
	}
	return nil
}

func (s *script) Options() sdk.Options { return s.options }

// Init gives the script its place in the topology and the function `conf`.
func (s *script) Init(task *sdk.Task) error {
	s.task = task
	outputs := slices.Concat(slices.Collect(maps.Values(task.Topology.OutputFields))...)
	for field := range s.types {
		if !slices.Contains(outputs, field) {
			return fmt.Errorf("field_types names %s, which is not among the outputs %v", field, outputs)
		}
	}
	index, count := task.Share()
	var offer protocol.Offer
	if err := task.Conf[protocol.OfferKey].Decode(&offer); err != nil {
		return err
	}
	switch s.stateful = offer.State; {
	case offer.Window && !s.handlers["process_window"]:
		return errors.New("the bolt has a `window`: define the function process_window")
	case !offer.Window && s.role == protocol.RoleBolt && !s.handlers["process"] && !s.handlers["process_batch"]:
		return errors.New("define the function process, or give the bolt a `window` in the topology")
	}
	var code strings.Builder
	// The clock is in microseconds, and must move at least as often as progress is due.
	fmt.Fprintf(&code, "__rainband_blur=%d; ", min(2+len(strconv.Itoa(offer.ProgressMS)), 5))
	fmt.Fprintf(&code, "RAINBAND_COMPONENT_ID=%s RAINBAND_TASK_ID=%d RAINBAND_TASK_INDEX=%d RAINBAND_TASK_COUNT=%d; conf() { case $1 in ",
		quote(task.Component), task.ID, index, count)
	for key, value := range task.Conf {
		if word, err := appendWord(nil, value); err == nil && !value.IsNull() && !strings.ContainsRune(key, 0) {
			fmt.Fprintf(&code, "%s) printf %%s %s ;; ", quote(key), word)
		}
	}
	code.WriteString(`*) (($# > 1)) && printf %s "$2" ;; esac; }`)
	if err := s.call(&turn{script: s, handler: "conf"}, code.String()); err != nil {
		return err
	}
	return s.handle("initialize", nil)
}

func (s *script) Close() error { return s.handle("close", nil) }

// handle calls a handler that has no tuple in hand, if the script defines it.
func (s *script) handle(handler string, out *sdk.Output, values ...sdk.Value) error {
	if !s.handlers[handler] {
		return nil
	}
	code, err := appendWords([]byte(handler), values)
	if err != nil {
		return err
	}
	if s.role == protocol.RoleBolt {
		code = append([]byte("RAINBAND_TUPLE=0; "), code...)
	}
	return s.call(&turn{script: s, handler: handler, out: out}, string(code))
}

// call runs a line of Bash to its end.
func (s *script) call(current *turn, code string) error {
	s.send(code)
	for {
		next := s.next()
		if next.verb == verbEnd {
			return current.outcome(next.args[0])
		}
		current.obey(next)
	}
}
