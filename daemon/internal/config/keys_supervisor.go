package config

import "time"

// Keys for what a supervisor keeps on disk.
var (
	LogBytes = declare("rainband.log.max.bytes", 32<<20, DaemonScope,
		"The most log that a topology keeps in one slot. The oldest eighth is dropped to make room.").positive()
	LogRetention = declare("rainband.log.retention.secs", 7*24*time.Hour, DaemonScope,
		"How long logs are kept after their topology has left a machine.")
	BundleRetention = declare("rainband.bundle.retention.secs", 10*time.Minute, DaemonScope,
		"How long a supervisor keeps an unpacked bundle that no worker uses.")
	SupervisorCleanup = declare("supervisor.localizer.cleanup.interval.ms", time.Minute, DaemonScope,
		"How often a supervisor looks for bundles and logs to remove.").positive()
)

// SupervisorMetricsPort is closed by default, since Nimbus's metrics cover every topology.
var SupervisorMetricsPort = declare("rainband.supervisor.metrics.port", 0, DaemonScope,
	"The port on which a supervisor serves `/metrics` and health checks. With 0 it serves none.")

// PeerTimeout is read by workers on a cluster.
var PeerTimeout = declare("rainband.peer.timeout.secs", 10*time.Second, TopologyScope,
	"How long a worker may be silent before its peers fail and replay what they sent it.").positive()
