// Conformer is the Go SDK's program for the conformance suite. docs/conformance.md says what it must do.
package main

import (
	"errors"
	"fmt"
	"log/slog"
	"math"
	"os"
	"strconv"
	"strings"
	"time"

	"rainband/multilang/sdk"
)

func main() {
	switch os.Args[1] {
	case "bolt", "concurrent":
		sdk.RunBolt(&bolt{})
	case "manual":
		sdk.RunBolt(&manual{})
	case "batch":
		sdk.RunBolt(sdk.BatchFunc(joinBatch))
	case "stateful":
		sdk.RunBolt(stateful{})
	case "windowed":
		sdk.RunBolt(sdk.WindowFunc(describeWindow))
	case "resumable-spout":
		sdk.RunSpout(&resumableSpout{})
	case "spout":
		sdk.RunSpout(&spout{})
	case "plain-spout":
		sdk.RunSpout(&plainSpout{})
	}
}

type bolt struct{ doom error }

func (*bolt) Options() sdk.Options {
	return sdk.Options{Concurrent: true, Config: map[string]any{"topology.tick.tuple.freq.secs": 7}}
}

func (*bolt) Init(task *sdk.Task) error {
	fmt.Println("starting")
	if reason, refuse := task.Conf["conformance.refuse"]; refuse {
		return errors.New(reason.Text())
	}
	return nil
}

func (b *bolt) Process(in sdk.Tuple, out *sdk.Output) error {
	if in.Stream() == "single" {
		out.Emit(in.Values()...)
		return nil
	}
	switch op, value := in.Get("op").Text(), in.Get("value"); op {
	case "fail":
		out.Emit("lost")
		panic(value.Text())
	case "doom":
		b.doom = errors.New(value.Text())
	default:
		ops[op](in, value, out)
	}
	return nil
}

var ops = map[string]func(in sdk.Tuple, value sdk.Value, out *sdk.Output){
	"echo":       func(_ sdk.Tuple, value sdk.Value, out *sdk.Output) { out.Emit(decoded(value)) },
	"forward":    func(in sdk.Tuple, _ sdk.Value, out *sdk.Output) { out.Stream("pair").Emit(in.Values()...) },
	"other":      func(_ sdk.Tuple, value sdk.Value, out *sdk.Output) { out.Stream("other").Emit(value) },
	"direct":     func(_ sdk.Tuple, value sdk.Value, out *sdk.Output) { out.Direct(5).Emit(value) },
	"unanchored": func(_ sdk.Tuple, value sdk.Value, out *sdk.Output) { out.Anchor().Emit(value) },
	"reject":     func(in sdk.Tuple, value sdk.Value, out *sdk.Output) { out.Reject(errors.New(value.Text()), in) },
	"extend":     func(_ sdk.Tuple, _ sdk.Value, out *sdk.Output) { out.Extend(time.Minute) },
	"log":        func(_ sdk.Tuple, value sdk.Value, out *sdk.Output) { out.Logf(slog.LevelWarn, "%s", value.Text()) },
	"sleep":      func(sdk.Tuple, sdk.Value, *sdk.Output) { time.Sleep(50 * time.Millisecond) },
	"wait":       wait,
	"split": func(_ sdk.Tuple, value sdk.Value, out *sdk.Output) {
		for word := range strings.FieldsSeq(value.Text()) {
			out.Emit(word)
		}
	},
	"tasks": func(_ sdk.Tuple, value sdk.Value, out *sdk.Output) {
		var tasks []string
		for _, task := range out.EmitForTasks(value) {
			tasks = append(tasks, strconv.Itoa(task))
		}
		out.Emit(strings.Join(tasks, ","))
	},
	"nan": func(_ sdk.Tuple, _ sdk.Value, out *sdk.Output) {
		out.Emit("lost")
		out.Emit(math.NaN())
	},
	"metrics": func(_ sdk.Tuple, _ sdk.Value, out *sdk.Output) {
		out.Count("hits", 3)
		out.Gauge("depth", 7)
	},
	"print": func(_ sdk.Tuple, value sdk.Value, out *sdk.Output) {
		fmt.Print(value.Text())
		out.Emit(value)
	},
	"source": func(in sdk.Tuple, _ sdk.Value, out *sdk.Output) {
		out.Emit(fmt.Sprintf("%s %s %d", in.Component(), in.Stream(), in.Task()))
	},
	"context": func(_ sdk.Tuple, value sdk.Value, out *sdk.Output) {
		out.Emit(fmt.Sprintf("%s %d %s", out.Component, out.ID, out.Conf[value.Text()].Text()))
	},
	"flood": func(in sdk.Tuple, value sdk.Value, out *sdk.Output) {
		for range 20_000 {
			out.Emit("x")
		}
		wait(in, value, out)
	},
}

// decoded takes a value through Go's own types, where passing it on as it is would test nothing.
func decoded(value sdk.Value) (native any) {
	if err := value.Decode(&native); err != nil {
		panic(err)
	}
	return native
}

func wait(_ sdk.Tuple, path sdk.Value, out *sdk.Output) {
	for range time.Tick(5 * time.Millisecond) {
		if _, err := os.Stat(path.Text()); err == nil {
			out.Emit("opened")
			return
		}
	}
}

func (b *bolt) Tick(out *sdk.Output) error   { out.Emit("tick"); return b.doom }
func (b *bolt) Finish(out *sdk.Output) error { out.Emit("finish"); return b.doom }

func (*bolt) Close() error {
	_, err := fmt.Fprintln(os.Stderr, "closed")
	return err
}

type manual struct{ held []sdk.Tuple }

func (*manual) Options() sdk.Options { return sdk.Options{ManualAck: true} }

func (m *manual) Process(in sdk.Tuple, out *sdk.Output) error {
	switch value := in.At(1); in.At(0).Text() {
	case "hold":
		m.held = append(m.held, in)
	case "release":
		out.Anchor(m.held...).Emit(value)
		out.Ack(m.held...)
		out.Ack(in)
		m.held = nil
	case "drop":
		out.Fail(errors.New(value.Text()), in)
	}
	return nil
}

func joinBatch(batch []sdk.Tuple, out *sdk.Output) (err error) {
	var values []string
	for _, in := range batch {
		if values = append(values, in.Get("value").Text()); in.Len() > 1 && in.At(0).Text() == "fail" {
			err = errors.New(in.At(1).Text())
		}
	}
	out.Emit(strings.Join(values, "+"))
	return err
}

type plainSpout struct {
	words []string
	taken int
}

func (s *plainSpout) Init(task *sdk.Task) error {
	s.words = strings.Fields(task.Conf["conformance.words"].Text())
	return nil
}

func (s *plainSpout) Next(out *sdk.Output) error {
	if s.taken == len(s.words) {
		return sdk.Done
	}
	word := s.words[s.taken]
	s.taken++
	switch word {
	case "untracked":
		out.Emit(word)
	case "other":
		out.Stream("other").WithID(word).Emit(word)
	case "numbered":
		out.WithID(int64(9007199254740993)).Emit(word)
	case "idle":
	case "raise":
		return errors.New("spout broke")
	default:
		out.WithID(word).Emit(word)
	}
	return nil
}

func (*plainSpout) SetActive(active bool, out *sdk.Output) error {
	out.Logf(slog.LevelInfo, "%s", map[bool]string{true: "activated", false: "deactivated"}[active])
	return nil
}

type spout struct{ plainSpout }

var (
	_ sdk.Initializer = (*plainSpout)(nil)
	_ sdk.Activator   = (*plainSpout)(nil)
	_ sdk.Acker       = (*spout)(nil)
	_ sdk.Failer      = (*spout)(nil)
)

func (*spout) Ack(id sdk.Value, out *sdk.Output) error {
	out.Logf(slog.LevelInfo, "acked %v", decoded(id))
	return nil
}

func (*spout) Fail(id sdk.Value, out *sdk.Output) error {
	out.WithID(id).Emit("again")
	return nil
}
