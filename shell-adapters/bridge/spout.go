package bridge

import "rainband/multilang/sdk"

// newSpout has Ack and Fail only if the script does, since the worker replays for a spout without Fail.
func newSpout(s *script) sdk.Spout {
	switch acks, fails := s.handlers["ack"], s.handlers["fail"]; {
	case acks && fails:
		return struct {
			spout
			acker
			failer
		}{spout{s}, acker{s}, failer{s}}
	case acks:
		return struct {
			spout
			acker
		}{spout{s}, acker{s}}
	case fails:
		return struct {
			spout
			failer
		}{spout{s}, failer{s}}
	}
	return spout{s}
}

type (
	spout  struct{ *script }
	acker  struct{ of *script }
	failer struct{ of *script }
)

func (s spout) Next(out *sdk.Output) error {
	if !s.ended {
		if err := s.handle("next_tuple", out); err != nil || !s.ended {
			return err
		}
	}
	return sdk.Done
}

func (s spout) SetActive(active bool, out *sdk.Output) error {
	if active {
		return s.handle("activate", out)
	}
	return s.handle("deactivate", out)
}

func (a acker) Ack(id sdk.Value, out *sdk.Output) error { return a.of.handle("ack", out, id) }

func (f failer) Fail(id sdk.Value, out *sdk.Output) error { return f.of.handle("fail", out, id) }
