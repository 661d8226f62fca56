package formats

import (
	"fmt"

	"rainband/multilang/component"
)

// ReadPosition decodes what a built-in spout saved with Marshal, and leaves into alone if text is nil.
// Valid tells the spout's own position from that of another kind. The error is a [component.FatalError].
func (f Format) ReadPosition(text component.Position, into interface{ Valid() bool }) error {
	if text == nil {
		return nil
	}
	err := f.Unmarshal("its saved position", text, into)
	if !IsNewer(err) && (err != nil || !into.Valid()) {
		err = fmt.Errorf("its saved position is not a %s, so give the spout a new name: %.80s", f.Name, text)
	}
	if err != nil {
		return component.FatalError{Err: err}
	}
	return nil
}
