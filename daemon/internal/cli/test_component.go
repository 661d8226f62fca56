package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"rainband/daemon/internal/config"
	"rainband/daemon/internal/console"
	"rainband/daemon/internal/terminal"
	"rainband/daemon/internal/topology"
	"rainband/daemon/internal/trial"
	"rainband/daemon/internal/worker"
	"rainband/multilang/component"
	"rainband/multilang/sdk/transcript"
)

func init() { register(testCommand) }

const testHelp = `Run one task of one component by itself, and show what it does with each tuple.

A bolt takes its tuples from the arguments, or else one from each line of stdin. A tuple is a JSON
array. With several fields it may be an object, and with one, plain text. After the last come any
ticks, and then finish.
A spout is asked for tuples, and each is acked. The component's side effects are real.

Exit status: 0 if every tuple was acked, 3 if any was failed or rejected, 2 on a bad topology or
tuple, 1 if the component broke or left tuples unsettled.`

type testFlags struct {
	topologyFlags
	format       reportFormat
	from, stream string
	seek         string
	text         bool
	feed         trial.Feed
	demand       trial.Demand
	wait         time.Duration
}

func testCommand(*app) *cobra.Command {
	var f testFlags
	command := &cobra.Command{
		Use:   "test PATH COMPONENT [TUPLE...]",
		Short: "Feed one component tuples, and show its emits, acks and fails",
		Long:  testHelp,
		Example: `  rainband test . split "the quick fox"
  rainband test . price '["A-17", 3]' '["B-2", 0]'
  head book.txt | rainband test . split --json`,
		Args: cobra.MinimumNArgs(2),
		RunE: func(command *cobra.Command, args []string) error { return f.run(command, args[0], args[1], args[2:]) },
	}
	f.add(command)
	flags := f.format.add(command).Flags()
	flags.StringVar(&f.from, "from", "", "bolt: the `COMPONENT` that the tuples come from (default: its first input)")
	flags.StringVar(&f.stream, "stream", "", "bolt: the `STREAM` that they come on")
	flags.BoolVar(&f.text, "text", false, "bolt: take every tuple as text, even if it is blank or starts with [")
	flags.IntVar(&f.feed.Batch, "batch", 0, "bolt: at most `N` tuples a call (default: its batch.max, or 256)")
	flags.IntVar(&f.feed.Ticks, "ticks", 0, "bolt: send `N` ticks after the tuples")
	flags.BoolVar(&f.feed.Expire, "expire", false, "bolt: let every key of its state expire after the ticks")
	flags.StringVar(&f.seek, "seek", "", "spout: resume from this `POSITION`, in JSON")
	flags.IntVar(&f.demand.Max, "max", 20, "spout: stop after `N` tuples")
	flags.BoolVar(&f.demand.Fail, "fail", false, "spout: fail each id once, and ack it if it is emitted again")
	flags.DurationVar(&f.wait, "wait", 3*time.Second, "how long to wait for an idle spout, or for tuples that a bolt holds")
	return command
}

func (f *testFlags) run(command *cobra.Command, path, name string, tuples []string) error {
	source, err := f.loadToRun(command.Context(), []string{path})
	if err != nil {
		if _, missing := os.Stat(path); missing != nil {
			return fmt.Errorf("%w; the topology comes before the component, as in `rainband test . COMPONENT`", err)
		}
		return err
	}
	defer source.Close()
	spec, err := f.choose(command, source.Topology, name, tuples)
	if err == nil && spec.Role == topology.Bolt {
		err = f.readFeed(command.Context(), source.Topology, spec, tuples)
	}
	if err != nil {
		return exitError{exitBadInput, err}
	}
	screen := console.Open(false)
	defer screen.Close()
	options, err := workerOptions(command.Context(), source.Topology, source.Dir, slog.New(screen.Handler()))
	if err != nil {
		return err
	}
	if options.DataDir, err = os.MkdirTemp("", "rainband-test-"); err != nil {
		return err
	}
	defer os.RemoveAll(options.DataDir)
	// This worker only describes the task and never runs, so its keeper can be a task that is nowhere.
	options.Tasks, options.Keeper = []int{spec.FirstTask}, -1
	w, err := worker.New(options)
	if err != nil {
		return exitError{exitBadInput, err}
	}
	spec, task := w.Describe(spec.FirstTask)
	if f.feed.Window = spec.Window; f.seek != "" {
		task.Positions = make([]component.Position, task.Count)
		task.Positions[task.Index] = component.Position(f.seek)
	}
	return f.try(command.Context(), spec, task)
}

// choose finds the component, and refuses what does not suit its role.
func (f *testFlags) choose(command *cobra.Command, top *topology.Topology, name string, tuples []string) (*topology.Component, error) {
	spec := top.Component(name)
	if spec == nil {
		var names []string
		for _, other := range top.Components {
			names = append(names, other.ID)
		}
		return nil, fmt.Errorf("the topology has no component %q; it has %s", name, strings.Join(names, ", "))
	}
	unsuited := map[topology.Role][]string{topology.Spout: {"from", "stream", "text", "batch", "ticks", "expire"}, topology.Bolt: {"max", "fail", "seek"}}
	if i := slices.IndexFunc(unsuited[spec.Role], command.Flags().Changed); i >= 0 {
		return nil, fmt.Errorf("%s is a %s, so --%s does not apply", name, spec.Role, unsuited[spec.Role][i])
	}
	switch {
	case spec.Role == topology.Spout && len(tuples) > 0:
		return nil, fmt.Errorf("%s is a spout, so it takes no tuples", name)
	case f.feed.Expire && (spec.State == nil || spec.State.TTL == 0):
		return nil, fmt.Errorf("%s has no state with a ttl, so --expire does not apply", name)
	case f.seek != "" && !json.Valid([]byte(f.seek)):
		return nil, errors.New("--seek takes JSON, as the position is shown")
	case f.feed.Batch < 0 || f.feed.Ticks < 0 || f.demand.Max < 0 || f.wait < 0:
		return nil, errors.New("--batch, --ticks, --max and --wait cannot be negative")
	}
	return spec, nil
}

func (f *testFlags) readFeed(ctx context.Context, top *topology.Topology, spec *topology.Component, tuples []string) error {
	i := slices.IndexFunc(spec.Inputs, func(edge component.Edge) bool {
		return edge.From == cmp.Or(f.from, edge.From) && edge.Stream == cmp.Or(f.stream, edge.Stream)
	})
	if i < 0 {
		var inputs []string
		for _, edge := range spec.Inputs {
			inputs = append(inputs, fmt.Sprintf("--from %s --stream %s", edge.From, edge.Stream))
		}
		return fmt.Errorf("%s has no such input; it has: %s", spec.ID, strings.Join(inputs, ", "))
	}
	edge := spec.Inputs[i]
	inputs := trial.Inputs{Fields: top.Component(edge.From).Outputs[edge.Stream], Text: f.text}
	for i, tuple := range tuples {
		if err := inputs.Add([]byte(tuple)); err != nil {
			return fmt.Errorf("tuple %d: %w", i+1, err)
		}
	}
	if len(tuples) == 0 {
		if err := readStdin(ctx, &inputs); err != nil {
			return fmt.Errorf("stdin: %w", err)
		}
	}
	f.feed.From, f.feed.Tuples, f.feed.Batch = edge, inputs.Tuples, cmp.Or(f.feed.Batch, spec.Batch.Max, 256)
	return nil
}

// readStdin gives up on an interrupt, which does not end a read.
func readStdin(ctx context.Context, inputs *trial.Inputs) error {
	if console.IsTerminal(os.Stdin) {
		progressf("Type a tuple of %v on each line, then Ctrl-D.", inputs.Fields)
	}
	read := make(chan error, 1)
	go func() { read <- inputs.AddLines(os.Stdin) }()
	select {
	case err := <-read:
		return err
	case <-ctx.Done():
		return errors.New("interrupted")
	}
}

func (f *testFlags) try(ctx context.Context, spec *topology.Component, task *component.Task) error {
	report := trial.Report{Out: os.Stdout, JSON: f.format.json, Counts: map[transcript.Kind]int{}}
	setup := trial.Setup{
		Task: task, Record: report.Record, Linger: f.wait,
		StartTimeout: cmp.Or(spec.StartTimeout, config.StartTimeout.Get(task.Conf)),
		Timeout:      cmp.Or(spec.Timeout, config.SubprocessTimeout.Get(task.Conf), config.MessageTimeout.Get(task.Conf)),
	}
	attempt := f.tryBolt
	if spec.Role == topology.Spout {
		attempt = f.trySpout
	}
	if err := cmp.Or(attempt(ctx, setup, spec, report.Counts), report.Err); errors.Is(err, context.Canceled) {
		return errors.New("interrupted")
	} else if err != nil {
		return fmt.Errorf("%s: %s", spec.ID, terminal.Block(err.Error()))
	}
	if refused := report.Counts[transcript.Fail] + report.Counts[transcript.Reject]; refused > 0 {
		return exitError{exitDeadLettered, fmt.Errorf("%s: %s failed or rejected", spec.ID, plural(refused, "tuple"))}
	}
	return nil
}

func (f *testFlags) tryBolt(ctx context.Context, setup trial.Setup, spec *topology.Component, counts map[transcript.Kind]int) error {
	bolt, err := factory{}.Bolt(spec)
	if err == nil {
		err = trial.Bolt(ctx, setup, bolt, f.feed)
	}
	if err == nil {
		progressf("%d in, %d emitted, %d acked", counts[trial.Input], counts[transcript.Emit], counts[transcript.Ack])
	}
	return err
}

func (f *testFlags) trySpout(ctx context.Context, setup trial.Setup, spec *topology.Component, counts map[transcript.Kind]int) error {
	spout, err := factory{}.Spout(spec)
	if err != nil {
		return err
	}
	ended, err := trial.Spout(ctx, setup, spout, f.demand)
	switch emitted := counts[transcript.Emit]; {
	case err != nil:
	case ended:
		progressf("%d emitted, and its input has ended", emitted)
	case emitted+counts[transcript.Reject] >= f.demand.Max:
		progressf("%d emitted; see more with --max", emitted)
	default:
		progressf("%d emitted, then nothing for %v (--wait)", emitted, f.wait)
	}
	return err
}
