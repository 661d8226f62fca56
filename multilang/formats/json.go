package formats

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
)

// Marshal returns the JSON object of a struct, with a first member named "version". Raw values keep their spelling.
func (f Format) Marshal(value any) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	members, isObject := bytes.CutPrefix(bytes.TrimSpace(text.Bytes()), []byte("{"))
	if !isObject {
		return nil, fmt.Errorf("a %s must be a JSON object", f.Name)
	}
	head := fmt.Appendf(nil, `{"version":%d`, f.Version)
	if members[0] != '}' {
		head = append(head, ',')
	}
	return append(head, members...), nil
}

// Unmarshal reads what Marshal wrote. It checks the version first, since the rest of a newer one may have any shape.
func (f Format) Unmarshal(what string, text []byte, value any) error {
	var head struct {
		Version uint64 `json:"version"`
	}
	if err := json.Unmarshal(text, &head); err != nil {
		return err
	}
	if err := f.Check(what, head.Version); err != nil {
		return err
	}
	return json.Unmarshal(text, value)
}

// IsNewer reports whether an error is, or wraps, a [NewerError].
func IsNewer(err error) bool { return errors.As(err, new(NewerError)) }
