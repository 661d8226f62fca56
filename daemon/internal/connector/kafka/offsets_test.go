package kafka

import (
	"bytes"
	"maps"
	"testing"

	"rainband/multilang/component"
	"rainband/multilang/formats"
)

// savedByTwoTasks is what release 0.1 stored after reading three partitions.
var savedByTwoTasks = []component.Position{
	[]byte(`{"version":1,"topics":{"orders":{"id":"611d56a4c5ea4d10807bb60f9b140077","own":{"0":2,"2":3},"others":{"1":0}}}}`),
	[]byte(`{"version":1,"topics":{"orders":{"id":"611d56a4c5ea4d10807bb60f9b140077","own":{"1":2},"others":{"0":0,"2":0}}}}`),
}

func TestSavedPositionsAreReadAndOthersRefused(t *testing.T) {
	const id = "611d56a4c5ea4d10807bb60f9b140077"
	if got, replaced, err := savedOffsets(savedByTwoTasks, "orders", id); err != nil || replaced || !maps.Equal(got, map[int32]int64{0: 2, 1: 2, 2: 3}) {
		t.Errorf("got %v, %v, %v", got, replaced, err)
	}
	newer := bytes.Replace(savedByTwoTasks[0], []byte(`"version":1`), []byte(`"version":9`), 1)
	if _, _, err := savedOffsets([]component.Position{nil, newer}, "orders", id); !formats.IsNewer(err) {
		t.Errorf("a newer position gave %v", err)
	}
	if _, _, err := savedOffsets([]component.Position{[]byte(`{"version":1,"files":[]}`)}, "orders", id); err == nil {
		t.Error("the position of a file was taken for a fresh start")
	}
}
