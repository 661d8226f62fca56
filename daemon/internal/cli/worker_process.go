package cli

import (
	"context"
	"log/slog"

	"github.com/spf13/cobra"

	"rainband/daemon/internal/supervisor/workerproc"
	"rainband/daemon/internal/worker"
	"rainband/multilang/component"
)

func init() { register(workerProcessCommand) }

func workerProcessCommand(shared *app) *cobra.Command {
	return &cobra.Command{
		Use: workerProcessName + " FOLDER", Short: "Run one worker for a supervisor", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return workerproc.Serve(command.Context(), shared.force, workerproc.Folder(args[0]), openClusterWorker)
		},
	}
}

func openClusterWorker(
	ctx context.Context, spec workerproc.Spec, network worker.Network, storage *workerproc.Storage, log *slog.Logger,
) (workerproc.Worker, error) {
	options, err := workerOptions(ctx, spec.Assignment.Version.Topology, spec.Dir, log)
	if err != nil {
		return nil, err
	}
	options.Tasks, options.Network, options.DataDir = spec.Worker.Tasks, network, spec.DataDir
	options.Bundled = true
	options.Factory = lastingOutputs{factory{clusterDRPC(spec.CredentialFile)}, spec.DataDir}
	if err := storage.Attach(&options); err != nil {
		return nil, err
	}
	opened, err := worker.New(options)
	if err != nil {
		return nil, component.FatalError{Err: err}
	}
	return opened, nil
}
