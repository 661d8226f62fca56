package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"

	"rainband/multilang/sdk"
)

type (
	count struct{}
	tally struct{ Count int }
)

func (count) Process(in sdk.Tuple, out *sdk.Output) error {
	sdk.StateOf[tally](out).Update(in.Values()[:2], func(t *tally) { t.Count++ })
	switch op := in.Get("op").Text(); {
	case op == "unsaveable":
		sdk.StateOf[any](out).Set(in.Values()[:2], struct{ hidden int }{})
	case op == "poison":
		return errors.New("poisoned")
	case op == "die" && os.Mkdir("died", 0o700) == nil:
		return syscall.Kill(os.Getpid(), syscall.SIGKILL)
	}
	return nil
}

func (count) ProcessExpired(key, value sdk.Value, out *sdk.Output) error {
	var t tally
	err := value.Decode(&t)
	out.Emit(fmt.Sprint("expired ", words(key), " ", t.Count))
	return err
}

func (count) Finish(out *sdk.Output) error {
	for key, t := range sdk.StateOf[tally](out).All() {
		out.Emit(fmt.Sprint("total ", words(key), " ", t.Count))
	}
	return nil
}

func words(key sdk.Value) string {
	var parts []any
	if err := key.Decode(&parts); err != nil {
		panic(err)
	}
	return fmt.Sprintf("%v %v", parts...)
}

func gather(window sdk.Window, out *sdk.Output) error {
	var ops strings.Builder
	for _, in := range window.Tuples {
		ops.WriteString(in.Get("op").Text())
	}
	out.Emit(fmt.Sprintf("%s %d %d %s", words(window.Key), window.Start.UnixMilli(), window.End.UnixMilli(), &ops))
	return nil
}

type rows struct {
	all   []string
	taken int
}

func (r *rows) Init(*sdk.Task) error {
	text, err := os.ReadFile("rows.txt")
	r.all = strings.Split(strings.TrimSpace(string(text)), "\n")
	return err
}

func (r *rows) Next(out *sdk.Output) error {
	if r.taken < len(r.all) {
		row := strings.Fields(r.all[r.taken])
		r.taken++
		out.WithID(r.taken).Emit(row[0], sdk.Value(row[1]), row[2], sdk.Value(row[3]))
	} else if _, err := os.Stat("end"); err == nil {
		return sdk.Done
	}
	return nil
}

func (r *rows) Position() (any, error)          { return r.taken, nil }
func (r *rows) SeekTo(position sdk.Value) error { return position.Decode(&r.taken) }

func main() {
	if os.Args[1] == "rows" {
		sdk.RunSpout(&rows{})
	}
	sdk.RunBolt(map[string]sdk.Bolt{"count": count{}, "gather": sdk.WindowFunc(gather)}[os.Args[1]])
}
