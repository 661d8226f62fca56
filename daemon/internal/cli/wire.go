package cli

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"slices"

	drpcconnector "rainband/daemon/internal/connector/drpc"
	"rainband/daemon/internal/connector/file"
	"rainband/daemon/internal/connector/http"
	"rainband/daemon/internal/connector/kafka"
	logbolt "rainband/daemon/internal/connector/log"
	"rainband/daemon/internal/connector/redis"
	"rainband/daemon/internal/connector/socket"
	"rainband/daemon/internal/connector/sql"
	"rainband/daemon/internal/connector/sse"
	"rainband/daemon/internal/connector/stdout"
	"rainband/daemon/internal/deps"
	"rainband/daemon/internal/drpc"
	"rainband/daemon/internal/sdkpath"
	"rainband/daemon/internal/topology"
	"rainband/daemon/internal/worker"
	"rainband/multilang/component"
	"rainband/multilang/host"
	"rainband/shell-adapters/pipe"
)

// builtins is every component that a topology can name with `use`.
func builtins() []component.Builtin { return factory{}.builtins() }

func (f factory) builtins() []component.Builtin {
	return slices.Concat(file.Builtins(), stdout.Builtins(), logbolt.Builtins(),
		kafka.Builtins(), redis.Builtins(), sql.Builtins(),
		socket.Builtins(), http.Builtins(), sse.Builtins(), drpcconnector.Builtins(f.dialDRPC))
}

// workerOptions prepares this machine to run a topology from dir: SDKs unpacked and dependencies installed.
func workerOptions(ctx context.Context, top *topology.Topology, dir string, log *slog.Logger) (worker.Options, error) {
	heapFloor()
	withSDKs := sdkpath.Env
	if top.Shims {
		withSDKs = sdkpath.ShimsEnv
	}
	env, err := withSDKs(os.Environ())
	if err == nil {
		env, err = sdkpath.GoEnv(env, dir)
	}
	if err == nil {
		env, err = deps.Install(ctx, dir, env, log)
	}
	return worker.Options{Topology: top, Dir: dir, Env: env, Factory: factory{}, Log: log}, err
}

// factory makes the three kinds of component: children, pipes and built-ins.
type factory struct{ dialDRPC drpc.Dialer }

func (f factory) Spout(spec *topology.Component) (component.Spout, error) {
	switch {
	case spec.Run != nil:
		return host.NewSpout(spec.Run), nil
	case spec.Pipe != nil:
		return pipe.NewSpout(pipe.Spec(*spec.Pipe)), nil
	}
	builtin, with, err := f.findBuiltin(spec)
	if err != nil {
		return nil, err
	}
	return builtin.NewSpout(with), nil
}

func (f factory) Bolt(spec *topology.Component) (component.Bolt, error) {
	switch {
	case spec.Run != nil:
		return host.NewBolt(spec.Run), nil
	case spec.Pipe != nil:
		return pipe.NewBolt(pipe.Spec(*spec.Pipe)), nil
	}
	builtin, with, err := f.findBuiltin(spec)
	if err != nil {
		return nil, err
	}
	return builtin.NewBolt(with), nil
}

func (f factory) findBuiltin(spec *topology.Component) (component.Builtin, component.Options, error) {
	builtin, found := topology.FindBuiltin(f.builtins(), spec)
	if !found {
		return builtin, nil, fmt.Errorf("this Rainband has no built-in %s named %q", spec.Role, spec.Use)
	}
	with, err := topology.OptionsFor(builtin, spec)
	return builtin, with, err
}
