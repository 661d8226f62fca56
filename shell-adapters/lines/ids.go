package lines

import (
	"strconv"

	"rainband/multilang/component"
)

// IDs collects the numbers of a spout's records as their ids, in shared memory.
type IDs struct {
	List   []component.RecordID
	digits []byte
}

// NewIDs makes room for count ids.
func NewIDs(count int) IDs {
	return IDs{List: make([]component.RecordID, 0, count), digits: make([]byte, 0, 8*count)}
}

// Reset empties the list, keeping its memory.
func (ids *IDs) Reset() { ids.List, ids.digits = ids.List[:0], ids.digits[:0] }

// Add appends one id.
func (ids *IDs) Add(number int64) {
	start := len(ids.digits)
	ids.digits = strconv.AppendInt(ids.digits, number, 10)
	ids.List = append(ids.List, ids.digits[start:])
}
