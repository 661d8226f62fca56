package cli

import (
	"context"
	"log/slog"
	"path/filepath"
	"strconv"

	"github.com/spf13/cobra"

	"rainband/daemon/internal/deadletter"
	"rainband/daemon/internal/supervisor/workerproc"
	"rainband/daemon/internal/worker"
	"rainband/multilang/component"
)

func init() { register(workerProcessCommand) }

func workerProcessCommand(shared *app) *cobra.Command {
	return &cobra.Command{
		Use: workerProcessName + " FOLDER", Short: "Run one worker for a supervisor", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			folder := workerproc.Folder(args[0])
			return workerproc.Serve(command.Context(), shared.force, folder, clusterWorker{folder}.open)
		},
	}
}

type clusterWorker struct{ folder workerproc.Folder }

func (c clusterWorker) open(ctx context.Context, spec workerproc.Spec, network worker.Network, log *slog.Logger) (workerproc.Worker, error) {
	options, err := workerOptions(ctx, spec.Assignment.Version.Topology, spec.Dir, log)
	if err != nil {
		return nil, err
	}
	options.Tasks, options.Network, options.DataDir = spec.Worker.Tasks, network, spec.DataDir
	options.Factory = c.folder.GuardTotals(lastingOutputs{options.Factory, spec.DataDir})
	options.DeadLetters = deadletter.NewFile(filepath.Join(spec.DataDir, "dead-letters", strconv.Itoa(spec.Worker.Port)+".jsonl"))
	opened, err := worker.New(options)
	if err != nil {
		return nil, component.FatalError{Err: err}
	}
	return opened, nil
}
