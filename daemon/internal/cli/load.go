package cli

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"rainband/daemon/internal/console"
	"rainband/daemon/internal/topology"
	"rainband/daemon/internal/topology/source"
	"rainband/shell-adapters/pipe"
)

// topologyFlags are the flags of every command that takes a topology's PATH.
type topologyFlags struct {
	daemonFlags
	vars []string
	flux source.FluxOptions
}

// loaded is a checked topology and its folder. Call Close when the folder is no longer needed.
type loaded = source.Loaded

func (f *topologyFlags) add(command *cobra.Command) {
	f.daemonFlags.add(command)
	command.Flags().StringArrayVar(&f.vars, "var", nil, "fill ${name} in the topology, as `name=value`")
	command.Flags().StringVar(&f.flux.Filter, "filter", "", "Flux: fill ${key} from a properties `FILE`")
	command.Flags().BoolVar(&f.flux.EnvFilter, "env-filter", false, "Flux: fill ${ENV-NAME} from the environment")
	command.Flags().StringVar(&f.flux.Resources, "resources", "", "Flux: the `DIR` that holds the scripts")
	command.Flags().StringVar(&f.flux.File, "flux", "", "the Flux `FILE` for a jar, inside it or on disk")
}

// addStormJar adds, unlisted, the other spellings and flags of Flux's command line in `storm jar`.
func (f *topologyFlags) addStormJar(command *cobra.Command) {
	storm := pflag.NewFlagSet("", pflag.ContinueOnError)
	storm.BoolVarP(&f.flux.InJar, "resource", "R", false, "")
	storm.StringVarP(&f.flux.Filter, "flux-filter", "f", "", "")
	storm.BoolVarP(&f.flux.EnvFilter, "flux-env-filter", "e", false, "")
	// Flux accepts these and ignores them, or they only shorten its banner.
	storm.BoolP("remote", "r", false, "")
	storm.BoolP("local", "l", false, "")
	storm.StringP("sleep", "s", "", "")
	storm.StringP("zookeeper", "z", "", "")
	storm.Bool("no-splash", false, "")
	storm.Bool("no-detail", false, "")
	storm.VisitAll(func(flag *pflag.Flag) { flag.Hidden = true })
	command.Flags().AddFlagSet(storm)
}

// loadArgs is load for a command's arguments: none for this folder, a PATH, or `JAR CLASS FILE` as in `storm jar`.
func (f *topologyFlags) loadArgs(ctx context.Context, args []string) (loaded, error) {
	const fluxClass = "org.apache.storm.flux.Flux"
	switch {
	case len(args) == 0:
		return f.load(ctx, ".")
	case len(args) == 1:
	case !strings.HasSuffix(strings.ToLower(args[0]), ".jar"):
		return loaded{}, exitError{exitBadInput, fmt.Errorf("give one PATH, not %q", args)}
	case args[1] != fluxClass:
		return loaded{}, exitError{exitBadInput, fmt.Errorf(
			"the Java class %q cannot run here; describe the topology in a Flux file, and pass %s FILE", args[1], fluxClass)}
	case len(args) > 3:
		return loaded{}, exitError{exitBadInput, fmt.Errorf("give one Flux file, not %q", args[2:])}
	case len(args) == 3:
		f.flux.File = args[2]
	}
	return f.load(ctx, args[0])
}

// loadToRun is loadArgs for a topology that runs in this process. The sinks of one that was unpacked from
// an archive write in the working directory.
func (f *topologyFlags) loadToRun(ctx context.Context, args []string) (loaded, error) {
	workDir, err := os.Getwd()
	if err != nil {
		return loaded{}, err
	}
	result, err := f.loadArgs(ctx, args)
	result.WriteOutputsIn(workDir, builtins())
	return result, err
}

// load reads and checks the topology at path, and prints its notes.
func (f *topologyFlags) load(ctx context.Context, path string) (loaded, error) {
	options, err := f.options()
	if err != nil {
		return loaded{}, exitError{exitBadInput, err}
	}
	result, err := source.Open(ctx, path, options)
	if err != nil {
		return loaded{}, exitError{exitBadInput, err}
	}
	return result, nil
}

func (f *topologyFlags) options() (options source.Options, err error) {
	options = source.Options{Flux: f.flux, ProgramEnv: programEnv, Stderr: os.Stderr}
	options.Options = topology.Options{Vars: map[string]string{}, CheckPipe: checkPipe, Builtins: builtins()}
	for _, assignment := range f.vars {
		name, value, hasValue := strings.Cut(assignment, "=")
		if !hasValue || name == "" {
			return options, fmt.Errorf("--var %q is not of the form name=value", assignment)
		}
		options.Vars[name] = value
	}
	if options.WorkDir, err = os.Getwd(); err != nil {
		return options, err
	}
	options.Settings, err = f.settings()
	return options, err
}

// programEnv gives a program that prints a topology what the components in its folder get.
func programEnv(ctx context.Context, dir string) ([]string, error) {
	screen := console.Open(false)
	defer screen.Close()
	options, err := workerOptions(ctx, &topology.Topology{}, dir, slog.New(screen.Handler()))
	return options.Env, err
}

func checkPipe(role topology.Role, spec topology.Pipe) error {
	if role == topology.Spout {
		return pipe.CheckSpout(pipe.Spec(spec))
	}
	return pipe.Check(pipe.Spec(spec))
}
