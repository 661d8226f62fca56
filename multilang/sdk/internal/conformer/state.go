package main

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"rainband/multilang/sdk"
)

var (
	_ sdk.Ticker  = stateful{}
	_ sdk.Resumer = (*resumableSpout)(nil)
)

type stateful struct{}

func (stateful) Process(in sdk.Tuple, out *sdk.Output) error {
	state, op, key := sdk.StateOf[[]string](out), in.At(0).Text(), in.At(1)
	if op == "drop" {
		state.Delete(key)
		return nil
	}
	if op != "peek" {
		state.Update(key, func(letters *[]string) { *letters = append(*letters, "x") })
	}
	letters, found := state.Get(key)
	if !found {
		letters = []string{"none"}
	}
	if out.Emit(strings.Join(letters, "")); op == "fail" {
		return errors.New("poison")
	}
	return nil
}

func (stateful) Tick(out *sdk.Output) error {
	state := sdk.StateOf[[]string](out)
	for key, letters := range state.All() {
		state.Set(key, append(letters, "t"))
	}
	return nil
}

func (stateful) ProcessExpired(key, value sdk.Value, out *sdk.Output) error {
	var letters []string
	err := value.Decode(&letters)
	out.Emit(key.Text() + ":" + strings.Join(letters, ""))
	return err
}

func describeWindow(window sdk.Window, out *sdk.Output) (err error) {
	parts := []string{"-", "-", "-"}
	if !window.Key.IsNull() {
		parts[0] = window.Key.Text()
	}
	for i, bound := range []time.Time{window.Start, window.End} {
		if !bound.IsZero() {
			parts[i+1] = strconv.FormatInt(bound.UnixMilli(), 10)
		}
	}
	for _, in := range window.Tuples {
		if parts = append(parts, in.Stream()+":"+in.Get("value").Text()); in.Get("op").Text() == "fail" {
			err = errors.New(in.Get("value").Text())
		}
	}
	out.Emit(strings.Join(parts, " "))
	return err
}

type resumableSpout struct{ plainSpout }

func (s *resumableSpout) Position() (any, error) { return strconv.Itoa(s.taken), nil }

func (s *resumableSpout) SeekTo(position sdk.Value) (err error) {
	s.taken, err = strconv.Atoi(position.Text())
	return err
}
