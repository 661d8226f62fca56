package redis

import (
	"strings"
	"testing"

	"rainband/multilang/formats"
)

func TestSavedPositionsAreReadAndOthersRefused(t *testing.T) {
	const stored = `{"version":1,"stream":"visits","after":"1798898830561-6"}` // by release 0.1
	var got position
	if err := formats.RedisPosition.ReadPosition([]byte(stored), &got); err != nil || got != (position{Stream: "visits", After: "1798898830561-6"}) {
		t.Errorf("got %+v, %v", got, err)
	}
	if err := formats.RedisPosition.ReadPosition([]byte(strings.Replace(stored, ":1,", ":9,", 1)), new(position)); !formats.IsNewer(err) {
		t.Errorf("a newer position gave %v", err)
	}
	if formats.RedisPosition.ReadPosition([]byte(`{"version":1,"files":[]}`), new(position)) == nil {
		t.Error("the position of a file was taken for a fresh start")
	}
}
