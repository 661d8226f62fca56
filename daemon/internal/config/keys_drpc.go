package config

import (
	"math"
	"time"
)

// Keys of DRPC.
var (
	DRPCServers = declare("drpc.servers", []string{"localhost"}, TopologyScope,
		"The DRPC daemons that topologies and `drpc-client` use, each a host. For topologies it may be a host:port.")
	DRPCInvocationsPort = declare("drpc.invocations.port", 3773, TopologyScope,
		"The port on which a DRPC daemon meets workers.").positive().atMost(math.MaxUint16)
	DRPCHTTPPort = declare("drpc.http.port", 3774, DaemonScope,
		"The port on which a DRPC daemon takes calls.").positive().atMost(math.MaxUint16)
	DRPCToken = declare("drpc.http.token", "", DaemonScope,
		"What callers must present. Needed beyond loopback.")
	DRPCAnonymous = declare("drpc.http.anonymous", false, DaemonScope,
		"Take calls beyond loopback with no token.")
	DRPCCertificate = declare("drpc.https.keystore.path", "", DaemonScope,
		"A PEM file with a key and its certificate chain, to take calls over TLS.")
	DRPCTimeout = declare("drpc.request.timeout.secs", 10*time.Minute, DaemonScope,
		"How long a call may wait for its result.").positive()
	DRPCQueue = declare("drpc.queue.size", 1024, DaemonScope,
		"The most calls that a DRPC daemon has under way at once.").positive().atMost(1 << 20)
	DRPCMaxBytes = declare("drpc.max_buffer_size", 1<<20, DaemonScope,
		"The longest argument of a call, in bytes.").positive()
)
