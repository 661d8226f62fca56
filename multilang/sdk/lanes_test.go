package sdk

import (
	"fmt"
	"strings"
	"testing"
)

func TestEmitsAreRegroupedOnlyWhereNoTaskCanTell(t *testing.T) {
	subscribers := targets{
		"default": {"count": {Type: "SHUFFLE"}},
		"picked":  {"shard": {Type: "DIRECT"}},
		"left":    {"join": {Type: "SHUFFLE"}},
		"right":   {"join": {Type: "SHUFFLE"}},
	}
	var box outbox
	for i, to := range []route{
		{}, {stream: "picked", task: 4}, {stream: "left"}, {stream: "picked", task: 5}, {stream: "default"},
		{stream: "right"}, {stream: "picked", task: 4}, {stream: "left"}, {},
	} {
		to.input = uint64(i + 1)
		box.tuples = fmt.Appendf(box.tuples, "[%d],", to.input)
		box.add(&to)
	}
	box.regroup(subscribers)
	got := strings.NewReplacer(`{"command":"emit",`, "", "}\nend", "").Replace(string(box.drain(nil)))
	const want = `"first":1,"counts":[1],"tuples":[[1]]
"stream":"default","first":5,"counts":[1],"tuples":[[5]]
"first":9,"counts":[1],"tuples":[[9]]
"stream":"picked","task":4,"first":2,"counts":[1,0,0,0,0,1],"tuples":[[2],[7]]
"stream":"left","first":3,"counts":[1],"tuples":[[3]]
"stream":"right","first":6,"counts":[1],"tuples":[[6]]
"stream":"left","first":8,"counts":[1],"tuples":[[8]]
"stream":"picked","task":5,"first":4,"counts":[1],"tuples":[[4]]
`
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
