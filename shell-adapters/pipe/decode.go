package pipe

import (
	"cmp"
	"errors"
	"fmt"

	"rainband/multilang/component"
	"rainband/shell-adapters/columns"
)

// decoder turns a command's lines into tuples. It serves one goroutine.
type decoder struct{ *columns.Decoder }

func checkOutputs(spec Spec, fields []string) error {
	return cmp.Or(columns.CheckTypes(fields, spec.Types), checkWidth(spec.Out, "the output", fields))
}

func newDecoder(spec Spec, fields []string) *decoder {
	return &decoder{columns.NewDecoder(spec.Out, fields, spec.Types)}
}

func (d *decoder) decode(into *component.Tuples, line []byte) error {
	err := d.Decode(into, line)
	if errors.Is(err, columns.ErrNotJSON) {
		return fmt.Errorf("%w (jq needs -c)", err)
	}
	return err
}
