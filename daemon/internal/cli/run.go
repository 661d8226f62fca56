package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"rainband/daemon/internal/console"
	"rainband/daemon/internal/observe"
	"rainband/daemon/internal/topology"
	"rainband/daemon/internal/ui"
	"rainband/daemon/internal/worker"
)

func init() { register(runCommand) }

type runFlags struct {
	topologyFlags
	limits  runLimits
	storage runStorage
	quiet   bool
	watch   bool
	wantUI  bool
	// ui is nil without --ui.
	ui *ui.Server
}

func runCommand(shared *app) *cobra.Command {
	var flags runFlags
	command := &cobra.Command{
		Use:   "run [PATH]",
		Short: "Run a topology in this process, with no daemon",
		Long: `Run a topology in this process until every spout is done and every tuple is settled.
Ctrl-C stops the spouts and drains what is under way; a second Ctrl-C stops at once.
It starts afresh, unless --data-dir is given.

Exit status: 0 on success, 3 if records were dead-lettered, 2 on a bad topology, 1 on other faults.`,
		RunE: func(command *cobra.Command, args []string) error {
			return flags.start(command.Context(), shared.force, args)
		},
	}
	flags.add(command)
	flags.addStormJar(command)
	command.Flags().DurationVar(&flags.limits.untilIdle, "until-idle", 0, "drain and stop once the spouts have had nothing to emit for this long")
	command.Flags().DurationVar(&flags.limits.runFor, "for", 0, "drain and stop after this long")
	command.Flags().StringVar(&flags.storage.deadLetters, "dead-letters", "", "append dead letters to `FILE` and not to a new file under ~/.rainband")
	command.Flags().StringVar(&flags.storage.dataDir, "data-dir", "", "keep state and positions in `DIR`, and resume from what is there")
	command.Flags().BoolVar(&flags.storage.splitTotals, "split-totals", false, splitTotalsUsage)
	command.Flags().BoolVarP(&flags.quiet, "quiet", "q", false, "show no progress and no summary")
	command.Flags().BoolVar(&flags.wantUI, "ui", false, "serve the web UI while it runs, and print a link to it")
	command.Flags().BoolVar(&flags.watch, "watch", false, "start again whenever the code in its folder changes")
	return command
}

func (f *runFlags) run(stop, force context.Context, args []string) (err error) {
	if f.limits.runFor < 0 || f.limits.untilIdle < 0 {
		return exitError{exitBadInput, errors.New("--for and --until-idle cannot be negative")}
	}
	source, err := f.loadToRun(stop, args)
	if err != nil {
		return err
	}
	defer source.Close()
	if err := f.checkWatchable(source); err != nil {
		return err
	}
	screen := console.Open(!f.quiet && !readsKeyboard(source.Topology))
	context.AfterFunc(force, screen.Abandon)
	defer screen.Close()
	log, journal := f.logTo(screen.Handler())
	options, err := workerOptions(stop, source.Topology, source.Dir, log)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.storage.close()) }()
	f.storage.browsable = f.wantUI
	if err := f.storage.open(stop, &options); err != nil {
		return err
	}
	stopDRPC, err := startRunDRPC(force, &f.daemonFlags, &options)
	if err != nil {
		return err
	}
	defer stopDRPC()
	options.GiveUp, f.limits.resumable = true, f.storage.dataDir != ""
	w, err := worker.New(options)
	if err != nil {
		return exitError{exitBadInput, err}
	}
	f.limits.beforeInput = func() { f.storage.replayQueued(stop, w, options) }
	stop, withdraw := f.showInUI(stop, observe.Run{Topology: source.Topology, Worker: w, Journal: journal})
	defer withdraw()
	view := newProgress(source.Topology, screen)
	err = supervise(stop, force, w, f.limits, view, options.Log)
	screen.Close()
	if errors.Is(context.Cause(force), errEdited) {
		return nil
	}
	return f.conclude(view, w.Status(), err)
}

// readsKeyboard reports whether a spout reads what the user types, which a panel would erase.
func readsKeyboard(top *topology.Topology) bool {
	return console.IsTerminal(os.Stdin) && slices.ContainsFunc(top.Components, readsStdin)
}

// conclude prints the summary, and turns the outcome into the exit status.
func (f *runFlags) conclude(view *progress, status worker.Status, err error) error {
	if errors.Is(err, syscall.EPIPE) { // as in `rainband run | head`
		return nil
	}
	if _, unfit := errors.AsType[worker.UnfitError](err); unfit {
		return exitError{exitBadInput, err}
	}
	totals := view.add(status)
	if !f.quiet {
		fmt.Fprint(os.Stderr, view.summary(totals, err == nil))
	}
	if why := view.whyRepeated(totals); why != "" {
		fmt.Fprintf(os.Stderr, "%s, so some output may be repeated.\n", why)
	}
	if errors.Is(err, context.Canceled) {
		err = errors.New("stopped before the topology had drained")
	}
	if totals.all.deadLettered == 0 {
		return err
	}
	dead := fmt.Errorf("%s dead-lettered; see %s", plural(totals.all.deadLettered, "record"), f.storage.deadLetters)
	if err != nil {
		return errors.Join(err, dead)
	}
	return exitError{exitDeadLettered, dead}
}
