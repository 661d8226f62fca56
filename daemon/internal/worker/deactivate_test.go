package worker_test

import (
	"context"
	"log/slog"
	"os"
	"slices"
	"strings"
	"testing"

	"rainband/daemon/internal/sdkpath"
	"rainband/daemon/internal/topology"
	"rainband/daemon/internal/worker"
	"rainband/multilang/component"
	"rainband/multilang/host"
	"rainband/tests/testkit"
)

type childFactory struct{}

func (childFactory) Spout(spec *topology.Component) (component.Spout, error) {
	return host.NewSpout(spec.Run), nil
}

func (childFactory) Bolt(spec *topology.Component) (component.Bolt, error) {
	return host.NewBolt(spec.Run), nil
}

func TestADeactivatedSpoutOutlastsItsTimeout(t *testing.T) {
	p := testkit.NewProject(t, map[string]string{
		"spout.py": `import os, rainband
def note(text):
    with open("calls", "a") as file: print(text, os.getpid(), file=file)
class Noting(rainband.Spout):
    def next_tuple(self): note("next")
    def activate(self): note("activate")
    def deactivate(self): note("deactivate")
Noting().run()`,
		"clock.py": `import rainband
class Clock(rainband.Bolt):
    config = {"topology.tick.tuple.freq.secs": 0.1}
    def process(self, tup): pass
    def process_tick(self):
        with open("ticks", "a") as file: file.write(".")
Clock().run()`,
	})
	top, _, err := topology.Load("topology.yaml", []byte(`
spouts: {noting: {run: python3 spout.py, outputs: [n], timeout: 1s}}
bolts: {clock: {run: python3 clock.py, inputs: [noting]}}`), topology.Options{Dir: p.Dir})
	if err != nil {
		t.Fatal(err)
	}
	w, err := worker.New(worker.Options{
		Topology: top, Dir: p.Dir, DataDir: t.TempDir(), Env: sdkpath.Prepend(os.Environ(), "PYTHONPATH", testkit.Path("python")),
		Factory: childFactory{}, DeadLetters: noLetters{t}, Log: slog.New(slog.NewTextHandler(t.Output(), nil)),
	})
	if err != nil {
		t.Fatal(err)
	}
	ended := make(chan error)
	go func() { ended <- w.Run(context.Background()) }()
	defer func() {
		if w.Stop(); <-ended != nil {
			t.Error("the worker failed")
		}
	}()
	calls := func() []string { return slices.Compact(testkit.Lines(p.Read("calls"))) }
	await := func(count int) { testkit.WaitFor(t, "the next call", func() bool { return len(calls()) >= count }) }
	w.SetActive(true)
	await(2)
	w.SetActive(false)
	await(3)
	ticks := len(p.Read("ticks"))
	testkit.WaitFor(t, "three timeouts", func() bool { return len(p.Read("ticks")) > ticks+31 })
	w.SetActive(true)
	await(5)
	_, pid, _ := strings.Cut(calls()[0], " ")
	if got := strings.ReplaceAll(strings.Join(calls(), ","), " "+pid, ""); got != "activate,next,deactivate,activate,next" {
		t.Errorf("the calls were %s", got)
	}
}
