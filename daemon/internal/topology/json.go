package topology

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// UnmarshalJSON restores the whole numbers of With as int64.
func (c *Component) UnmarshalJSON(data []byte) error {
	type fields Component
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode((*fields)(c)); err != nil {
		return err
	}
	for name, value := range c.With {
		if number, ok := value.(json.Number); ok {
			whole, err := number.Int64()
			if err != nil {
				return fmt.Errorf("option %s of %s: %w", name, c.ID, err)
			}
			c.With[name] = whole
		}
	}
	return nil
}
