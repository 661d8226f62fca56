package host

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"rainband/multilang/component"
	"rainband/multilang/protocol"
)

// decodeReply reads an envelope. A general decoder would take longer than all else that the worker does for
// a classic message, and would match keys in any case. The reply's raw values share the envelope's memory.
func decodeReply(envelope []byte, reply *protocol.Reply) (err error) {
	whole := component.EachMember(envelope, func(key, value []byte) {
		if name, _ := component.Unquote(key); err == nil {
			if err = decodeMember(name, value, reply); err != nil {
				err = fmt.Errorf("%s: %w", name, err)
			}
		}
	})
	if !whole {
		return errors.New("it is not a JSON object")
	}
	return err
}

func decodeMember(name, value []byte, reply *protocol.Reply) error {
	switch string(name) {
	case "command":
		return decodeText(value, &reply.Command)
	case "stream":
		return decodeText(value, &reply.Stream)
	case "id":
		return decodeRaw(value, &reply.ID)
	case "anchors":
		return decodeRaw(value, &reply.Anchors)
	case "task":
		return decodeInteger(value, &reply.Task)
	case "first":
		return decodeInteger(value, &reply.First)
	case "call":
		return decodeInteger(value, &reply.Call)
	case "counts":
		return decodeList(value, &reply.Counts, decodeInteger)
	case "ids":
		return decodeList(value, &reply.IDs, decodeRaw)
	case "need_task_ids":
		if text := string(value); text == "true" || text == "false" {
			reply.NeedTaskIDs = new(text == "true")
			return nil
		}
		return decodeAny(value, &reply.NeedTaskIDs)
	}
	if field := rareField(string(name), reply); field != nil {
		return decodeAny(value, field)
	}
	return nil
}

// rareField returns the field of a key that is on no tuple's path, or nil if the key is unknown.
func rareField(name string, reply *protocol.Reply) any {
	return map[string]any{
		"pid": &reply.Pid, "batch": &reply.Batch, "count": &reply.Count, "end": &reply.End, "error": &reply.Error,
		"secs": &reply.Secs, "position": &reply.Position, "msg": &reply.Msg, "level": &reply.Level,
		"name": &reply.Name, "kind": &reply.Kind, "params": &reply.Params,
	}[name]
}

// decodeAny also gives the other decoders their errors, and their reading of null.
func decodeAny(value []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(value))
	decoder.UseNumber()
	return decoder.Decode(into)
}

func decodeText(value []byte, into *string) error {
	text, isString := component.Unquote(value)
	if !isString {
		return decodeAny(value, into)
	}
	*into = string(text)
	return nil
}

func decodeInteger[T int | ~uint64](value []byte, into *T) error {
	number, err := strconv.Atoi(string(value))
	if err != nil || number < 0 {
		return decodeAny(value, into)
	}
	*into = T(number)
	return nil
}

// decodeRaw refuses NaN and the like, which the envelope's scanner lets through.
func decodeRaw(value []byte, into *json.RawMessage) error {
	if isScalar := value[0] == '"' || value[0]-'0' <= 9; !isScalar && !json.Valid(value) {
		return decodeAny(value, into)
	}
	*into = value
	return nil
}

func decodeList[T any](value []byte, into *[]T, decode func([]byte, *T) error) error {
	if value[0] != '[' {
		return decodeAny(value, into)
	}
	elements := component.Tuple(value).Values(make([][]byte, 0, bytes.Count(value, []byte(","))+1))
	*into = make([]T, len(elements))
	for i, element := range elements {
		if err := decode(element, &(*into)[i]); err != nil {
			return err
		}
	}
	return nil
}
