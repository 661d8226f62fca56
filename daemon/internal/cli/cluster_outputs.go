package cli

import (
	"rainband/daemon/internal/connector/stdout"
	"rainband/daemon/internal/nimbus/files"
	"rainband/daemon/internal/supervisor/logs"
	"rainband/daemon/internal/topology"
	"rainband/daemon/internal/worker"
	"rainband/multilang/component"
)

// lastingOutputs is the factory of a worker on a cluster: its sinks write in the topology's data folder, or its log.
type lastingOutputs struct {
	worker.Factory
	dataDir string
}

func (f lastingOutputs) Bolt(spec *topology.Component) (component.Bolt, error) {
	if spec.Use == stdout.Name {
		return stdout.Logged(logs.Printed), nil
	}
	return f.Factory.Bolt(files.AnchorOutputs(spec, builtins(), f.dataDir))
}
