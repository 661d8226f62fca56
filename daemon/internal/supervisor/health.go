package supervisor

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/config"
	"rainband/daemon/internal/observe/endpoints"
	"rainband/daemon/internal/supervisor/workerproc"
)

// look describes this machine for its metrics and health checks. It may be called from any goroutine.
func (s *supervisor) look(ctx context.Context) endpoints.Machine {
	machine := endpoints.Machine{Slots: len(config.SlotPorts.Get(s.Conf))}
	var processes []*workerproc.Process
	listed := make(chan struct{})
	if !s.post(func() {
		defer close(listed)
		for _, t := range s.tenants {
			if t.assigned {
				processes = append(processes, t.process)
				machine.Workers = append(machine.Workers,
					endpoints.MachineWorker{Topology: t.assignment.Version.Topology.Name, Port: t.worker.Port, Failures: t.failures})
			}
		}
	}) {
		machine.Unready = errors.New("the supervisor is stopping")
		return machine
	}
	<-listed
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	var asking sync.WaitGroup
	for i, process := range processes {
		if process != nil {
			asking.Go(func() { machine.Workers[i].Vitals = process.Vitals(ctx) })
		}
	}
	if _, err := cluster.Supervisors.Get(ctx, s.Store, s.id); err != nil {
		machine.Unready = fmt.Errorf("the supervisor cannot find itself in ZooKeeper: %w", err)
	}
	asking.Wait()
	return machine
}
