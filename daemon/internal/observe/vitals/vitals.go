// Package vitals tells what this process uses, so that a daemon can answer for itself and for its workers.
package vitals

import (
	"runtime"
	"runtime/metrics"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
)

// Vitals is one process's use of the machine, without its children's.
type Vitals struct {
	Goroutines  float64 `json:"goroutines"`
	Descriptors float64 `json:"descriptors"`
	// Resident and Heap are in bytes. Heap is what the last collection found in use. Resident is zero on macOS.
	Resident float64 `json:"resident"`
	Heap     float64 `json:"heap"`
	// CPU is in seconds.
	CPU float64 `json:"cpu"`
}

// Read measures this process.
func Read() Vitals {
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(heap)
	read := Vitals{Goroutines: float64(runtime.NumGoroutine()), Heap: float64(heap[0].Value.Uint64())}
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	families, _ := registry.Gather() // What the system does not tell stays zero.
	for _, family := range families {
		switch metric := family.GetMetric()[0]; family.GetName() {
		case "process_open_fds":
			read.Descriptors = metric.GetGauge().GetValue()
		case "process_resident_memory_bytes":
			read.Resident = metric.GetGauge().GetValue()
		case "process_cpu_seconds_total":
			read.CPU = metric.GetCounter().GetValue()
		}
	}
	return read
}
