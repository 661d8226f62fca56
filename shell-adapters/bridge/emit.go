package bridge

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"rainband/multilang/component"
	"rainband/multilang/sdk"
	"rainband/shell-adapters/columns"
)

// emission is the arguments of emit_with.
type emission struct {
	stream     string
	task       int
	id         any
	anchors    []string
	unanchored bool
	// keep names fields of the input, whose values go first, unchanged.
	keep   []string
	isJSON bool
	values []string
	// tasks, if set, receives the ids of the tasks that the tuple went to.
	tasks *[]int
}

func parseEmission(args []string) (e emission, err error) {
	flags := pflag.NewFlagSet("emit_with", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.SetInterspersed(false)
	flags.StringVar(&e.stream, "stream", "", "")
	flags.IntVar(&e.task, "task", 0, "")
	flags.StringSliceVar(&e.anchors, "anchors", nil, "")
	flags.BoolVar(&e.unanchored, "unanchored", false, "")
	flags.StringSliceVar(&e.keep, "keep", nil, "")
	flags.BoolVar(&e.isJSON, "json", false, "")
	flags.Func("id", "", func(id string) error {
		// Either way, the script gets the same text back.
		if number, err := strconv.ParseInt(id, 10, 64); err == nil && strconv.FormatInt(number, 10) == id {
			e.id = number
		} else {
			e.id = id
		}
		return nil
	})
	if err = flags.Parse(args); err == nil && flags.ArgsLenAtDash() != 0 {
		err = errors.New("put -- between the options and the values")
	}
	e.values = flags.Args()
	return e, err
}

func (t *turn) emitWith(args []string, wantTasks bool) error {
	e, err := parseEmission(args)
	if wantTasks {
		e.tasks = new([]int)
		defer func() { t.write(strings.Trim(fmt.Sprint(*e.tasks), "[]") + "\n") }()
	}
	if err != nil {
		return err
	}
	return t.emit(e)
}

func (t *turn) emit(e emission) error {
	if t.out == nil {
		return fmt.Errorf("%s cannot emit", t.handler)
	}
	values, err := t.valuesOf(e)
	if err != nil || t.failure != nil {
		return err
	}
	emitter := t.out.Stream(e.stream).Direct(e.task).WithID(e.id)
	if e.unanchored {
		emitter = emitter.Anchor()
	} else if len(e.anchors) > 0 {
		anchors, err := t.tuples(e.anchors)
		if err != nil {
			return err
		}
		emitter = emitter.Anchor(anchors...)
	}
	if e.tasks != nil {
		*e.tasks = emitter.EmitForTasks(values...)
	} else {
		emitter.Emit(values...)
	}
	return nil
}

func (t *turn) valuesOf(e emission) ([]any, error) {
	values := make([]any, 0, len(e.keep)+len(e.values))
	for _, field := range e.keep {
		if len(t.inputs) != 1 || !slices.Contains(t.inputs[0].Fields(), field) {
			return nil, fmt.Errorf("--keep %s: %s has no tuple in hand with that field", field, t.handler)
		}
		values = append(values, t.inputs[0].Get(field))
	}
	fields := t.task.Topology.OutputFields[cmp.Or(e.stream, component.DefaultStream)]
	for _, text := range e.values {
		var convert columns.Converter
		if e.isJSON {
			convert, _ = columns.ConverterFor("", "json")
		} else if len(values) < len(fields) { // the worker reports a wrong number of values
			convert = t.types[fields[len(values)]]
		}
		if convert == nil {
			values = append(values, text)
			continue
		}
		value, err := convert(nil, []byte(text))
		if err != nil {
			return nil, fmt.Errorf("value %d: %w", len(values)+1, err)
		}
		values = append(values, sdk.Value(value))
	}
	return values, nil
}
