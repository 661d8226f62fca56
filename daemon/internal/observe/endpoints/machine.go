package endpoints

import (
	"context"
	"net/http"
	"strconv"

	"rainband/daemon/internal/observe/vitals"
)

// Machine is what a supervisor knows of itself.
type Machine struct {
	Slots int
	// Unready says why the supervisor can get no new work, or is nil.
	Unready error
	Workers []MachineWorker
}

// MachineWorker is a worker that is assigned to a supervisor.
type MachineWorker struct {
	Topology       string
	Port, Failures int
	// Vitals is nil unless its process has answered.
	Vitals *vitals.Vitals
}

// MachineHandler serves a supervisor's metrics and health checks.
func MachineHandler(look func(context.Context) Machine) http.Handler {
	return bounded(processRoutes(
		func(ctx context.Context, s scrape) { s.machine(look(ctx)) },
		func(ctx context.Context) error { return look(ctx).Unready },
	))
}

func (s scrape) machine(machine Machine) {
	s.flag("supervisor_joined", "Whether the supervisor is in the cluster's store, and so can be given work.", machine.Unready == nil)
	s.gauge("supervisor_slots", "This supervisor's slots for workers.", float64(machine.Slots))
	s.gauge("supervisor_workers", "Workers that are assigned to this supervisor.", float64(len(machine.Workers)))
	for _, worker := range machine.Workers {
		series := s.with("topology", worker.Topology).with("port", strconv.Itoa(worker.Port))
		series.counter("worker_failures", "Failures of the worker's process, and restarts of its components.", float64(worker.Failures))
		if series.flag("worker_up", "Whether the worker's process answered.", worker.Vitals != nil); worker.Vitals != nil {
			series.vitals(worker.Vitals)
		}
	}
}

func (s scrape) vitals(used *vitals.Vitals) {
	s.gauge("worker_goroutines", "Goroutines of the worker's process.", used.Goroutines)
	s.gauge("worker_open_fds", "Open descriptors of the worker's process.", used.Descriptors)
	s.gauge("worker_heap_bytes", "Heap that the worker's last collection found in use.", used.Heap)
	s.counter("worker_cpu_seconds", "CPU time of the worker's process, without its children.", used.CPU)
	if used.Resident > 0 {
		s.gauge("worker_memory_bytes", "Resident memory of the worker's process, without its children.", used.Resident)
	}
}
