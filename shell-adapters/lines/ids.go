package lines

import (
	"strconv"

	"rainband/multilang/component"
)

// IDs collects the numbers of a spout's records as their ids, in shared memory.
type IDs struct {
	List   []component.RecordID
	digits []byte
	last   int64
}

// Reset empties the list, keeping its memory.
func (ids *IDs) Reset() { ids.List, ids.digits = ids.List[:0], ids.digits[:0] }

// Add appends one id.
func (ids *IDs) Add(number int64) {
	start := len(ids.digits)
	if start > 0 && number > 0 && number == ids.last+1 && number%10 != 0 { // only the last digit differs
		ids.digits = append(ids.digits, ids.List[len(ids.List)-1]...)
		ids.digits[len(ids.digits)-1]++
	} else {
		ids.digits = strconv.AppendInt(ids.digits, number, 10)
	}
	ids.List, ids.last = append(ids.List, ids.digits[start:]), number
}
