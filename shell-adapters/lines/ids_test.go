package lines

import (
	"strconv"
	"testing"
)

func TestIDsSpellTheirNumbers(t *testing.T) {
	var ids IDs
	for _, numbers := range [][]int64{{0, 1, 2, 8, 9, 10, 11, 99, 100, 101, 101, 5}, {6, 7, -2, -1, 0, 1}} {
		ids.Reset()
		for _, number := range numbers {
			ids.Add(number)
		}
		for i, number := range numbers {
			if got := string(ids.List[i]); got != strconv.FormatInt(number, 10) {
				t.Errorf("%d is spelt %s", number, got)
			}
		}
	}
}
