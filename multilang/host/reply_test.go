package host

import (
	"encoding/json"
	"reflect"
	"testing"

	"rainband/multilang/protocol"
)

func TestEveryFieldOfAReplyIsRead(t *testing.T) {
	const text = `{"command":"emit","pid":7,"batch":{"version":1,"config":{"a":1.0}},"stream":"\u00e9","task":-3,
		"need_task_ids":false,"first":9007199254740991,"counts":[0, 2],"anchors":["1"],"id":{"a":[1]},"ids":[1, "a,b", null],
		"call":18446744073709551615,"count":2,"end":true,"error":"e","secs":1.5,"position":[1],"msg":{"a":1},"level":4,
		"n\u0061me":"n","kind":"gauge","params":3}`
	var got, want protocol.Reply
	if err := decodeAny([]byte(text), &want); err != nil {
		t.Fatal(err)
	}
	for field, value := range reflect.ValueOf(want).Fields() {
		if value.IsZero() {
			t.Errorf("the sample has no %s", field.Name)
		}
	}
	if err := decodeReply([]byte(text), &got); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v and %v, want %+v", got, err, want)
	}
}

func TestNullsAndUnknownKeysAreIgnored(t *testing.T) {
	var got protocol.Reply
	err := decodeReply([]byte(`{"Command":1,"stream":null,"task":null,"counts":null,"need_task_ids":null,"id":null}`), &got)
	if want := (protocol.Reply{ID: json.RawMessage("null")}); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v and %v", got, err)
	}
}

func TestValuesOfTheWrongKindAreRefused(t *testing.T) {
	for _, text := range []string{
		`{"command":1}`, `{"task":"3"}`, `{"task":1.5}`, `{"first":-1}`, `{"counts":[1,"2"]}`, `{"counts":3}`,
		`{"id":NaN}`, `{"id":-Infinity}`, `{"ids":[[NaN]]}`, `{"need_task_ids":0}`, `{"end":"yes"}`, `[]`,
	} {
		if err := decodeReply([]byte(text), &protocol.Reply{}); err == nil {
			t.Errorf("%s was accepted", text)
		}
	}
}
