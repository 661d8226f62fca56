package bridge

import (
	"strings"

	"rainband/multilang/sdk"
)

type spout struct{ *script }

// Lacks hides what the script does not define, since the worker treats a spout differently for it.
func (s spout) Lacks(method string) bool { return !s.handlers[strings.ToLower(method)] }

func (s spout) Next(out *sdk.Output) error {
	if err := s.handle("next_tuple", out); err != nil || !s.ended {
		return err
	}
	return sdk.Done
}

func (s spout) SetActive(active bool, out *sdk.Output) error {
	if active {
		return s.handle("activate", out)
	}
	return s.handle("deactivate", out)
}

func (s spout) Ack(id sdk.Value, out *sdk.Output) error  { return s.handle("ack", out, id) }
func (s spout) Fail(id sdk.Value, out *sdk.Output) error { return s.handle("fail", out, id) }
func (s spout) SeekTo(position sdk.Value) error          { return s.handle("seek", nil, position) }

func (s spout) Position() (any, error) {
	current := turn{script: s.script, handler: "position"}
	err := s.call(&current, "__rainband_position")
	return current.position, err
}
