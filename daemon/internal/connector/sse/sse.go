// Package sse is the built-in `sse`: a bolt that pushes each tuple to browsers as a server-sent event.
package sse

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"

	"rainband/daemon/internal/connector"
	"rainband/daemon/internal/connector/listen"
	"rainband/multilang/component"
	"rainband/shell-adapters/lines"
)

const maxPageBytes = 4 << 20

// Builtins declares the bolt.
func Builtins() []component.Builtin {
	return []component.Builtin{{
		Name: "sse",
		Help: "Pushes each tuple, as a JSON object, to the browsers that are connected.",
		Options: append(listen.Options(true), []component.Option{
			{Name: "page", Type: component.InputPath, Help: "An HTML file of up to 4 MiB to serve at `/`, in place of a plain list of events."},
			{Name: "history", Type: component.Integer, Default: 100, Help: "How many of the latest events a new client gets first."},
			{Name: "origins", Type: component.List, Help: "Other origins whose pages may read the events, such as `http://localhost:5173`."},
		}...),
		Outputs: connector.NoOutputs,
		Check:   check,
		Pinned:  listen.Pinned,
		OneTask: listen.OneTask,
		NewBolt: func(with component.Options) component.Bolt { return &bolt{with: with} },
	}}
}

func check(with component.Options) error {
	for _, origin := range with.List("origins") {
		parsed, err := url.Parse(origin)
		if !connector.FromEnvironment(origin) && (err != nil || parsed.Host == "" || origin != parsed.Scheme+"://"+parsed.Host) {
			return fmt.Errorf("%q is not an origin; write it like https://example.com, with no path", origin)
		}
	}
	if with.Int("history") < 0 {
		return errors.New("history cannot be negative")
	}
	return listen.Check(with)
}

type bolt struct {
	connector.Sink
	with   component.Options
	events *ring
	buffer []byte
	stop   context.CancelFunc
	served chan struct{}
}

func (b *bolt) Open(ctx context.Context, task *component.Task, out component.BoltOutput) (component.BoltTraits, error) {
	b.Task, b.Out, b.events = task, out, &ring{}
	page, err := readPage(task, b.with.Text("page"))
	if err = cmp.Or(check(b.with), err); err != nil {
		return component.BoltTraits{}, component.FatalError{Err: err}
	}
	port, err := listen.Open(ctx, task, b.with)
	if err != nil {
		return component.BoltTraits{}, err
	}
	ctx, b.stop = context.WithCancel(ctx)
	b.served = make(chan struct{})
	handler := (&site{page: page, events: b.events, history: b.with.Int("history"), out: out}).handler()
	go func() {
		defer close(b.served)
		if err := port.Serve(ctx, task.Log, b.with.List("origins"), handler); err != nil {
			out.Crash(err)
		}
	}()
	return component.BoltTraits{}, nil
}

func readPage(task *component.Task, path string) ([]byte, error) {
	if path == "" {
		return []byte(plainPage), nil
	}
	path = connector.Path(task, path)
	if info, err := os.Stat(path); err == nil && (info.Size() > maxPageBytes || !info.Mode().IsRegular()) {
		return nil, fmt.Errorf("the page %s is not a file of up to 4 MiB", path)
	}
	return os.ReadFile(path)
}

func (b *bolt) Process(call component.CallID, batch component.Batch) error {
	b.buffer = lines.AppendBatch(b.buffer[:0], b.Task, batch)
	b.events.add(bytes.Clone(b.buffer), batch.Tuples.Len())
	return b.Done(call)
}

func (b *bolt) Close() error {
	if b.stop != nil {
		b.stop()
		<-b.served
	}
	return nil
}
