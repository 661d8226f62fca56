# Rainband's defaults, for reference: the binary does not read this file. Override a key in storm.yaml.
# Written by `go generate ./daemon/internal/config`.

### Keys for a topology or one component

# How long a bolt may block a checkpoint by holding tuples, if that is more than twice its timeout.
rainband.checkpoint.timeout.secs: 60

# How much the children of one task may log in a second, on average over ten. More is counted and left out. 0 is no limit.
rainband.child.log.bytes.per.sec: 1048576

# The most memory that the processes of one task may hold before they are restarted. Unset or 0, there is no limit.
rainband.child.memory.max.bytes: null

# How many different records must fail in a row at one task to count as an outage.
rainband.outage.records: 20

# How many failures of its own a record may have before it is dead-lettered.
rainband.retry.attempts: 3

# The pause before a record's first replay. It doubles with each failure.
rainband.retry.backoff.secs: 0.1

# The longest pause before a replay, or between the probes of an outage.
rainband.retry.max.backoff.secs: 5

# The most memory that the unsettled records of one task may take.
rainband.spout.pending.max.bytes: 33554432

# How long a child may take to answer the handshake.
rainband.start.timeout.secs: 60

# The most state and open windows that one task may hold.
rainband.state.max.bytes: 1073741824

# How long a child gets to exit after the end of its stdin, and again after SIGTERM.
supervisor.worker.shutdown.sleep.secs: 3

# Log every emitted tuple.
topology.debug: false

# False lets a bolt hold a tuple for any length of time.
topology.enable.message.timeouts: true

# The most unsettled records of one spout task. Unset, only their size is limited.
topology.max.spout.pending: null

# A cap on the tasks of a component, and so on its executors.
topology.max.task.parallelism: null

# How long a bolt may work on or hold one tuple. Time in a queue does not count.
topology.message.timeout.secs: 30

# How long a call may make no progress before its child is replaced. Unset, it is the message timeout.
topology.subprocess.timeout.secs: null

# How many tasks a component has if it sets no `tasks`. Unset, one for each executor.
topology.tasks: null

# How often a bolt gets a tick. Fractions are allowed.
topology.tick.tuple.freq.secs: null

### Keys for a whole topology

# The port on which a DRPC daemon meets workers.
drpc.invocations.port: 3773

# The DRPC daemons that topologies and `drpc-client` use, each a host. For topologies it may be a host:port.
drpc.servers: ["localhost"]

# The longest protocol message or input line, and so the largest tuple.
rainband.message.max.bytes: 67108864

# How long `run` probes an outage on a finite input before it gives up.
rainband.outage.give.up.secs: 15

# How long a worker may be silent before its peers fail and replay what they sent it.
rainband.peer.timeout.secs: 10

# How much may wait for one task, from each worker, before its senders are held back.
rainband.queue.max.bytes: 1048576

# The `postgres://` URL at which a cluster keeps state, positions and dead letters. Unset, they are in SQLite on a supervisor.
rainband.store.url: null

# 0 turns tracking off, as `guarantee: at-most-once` does. Other values make no difference.
topology.acker.executors: 1

# Environment variables for every child.
topology.environment: null

# How long a submit waits for Nimbuses to copy its bundle.
topology.max.replication.wait.time.sec: 60

# How many Nimbuses must hold the bundle before a submit goes ahead. Unset, all live ones are asked, and one is enough.
topology.min.replication.count: null

# How often state and spout positions are saved.
topology.state.checkpoint.interval.ms: 1000

# How many worker processes a cluster gives the topology. `run` always uses one.
topology.workers: 1

### Keys for the daemons

# Take calls beyond loopback with no token.
drpc.http.anonymous: false

# The port on which a DRPC daemon takes calls.
drpc.http.port: 3774

# What callers must present. Needed beyond loopback.
drpc.http.token: null

# A PEM file with a key and its certificate chain, to take calls over TLS.
drpc.https.keystore.path: null

# The longest argument of a call, in bytes.
drpc.max_buffer_size: 1048576

# The most calls that a DRPC daemon has under way at once.
drpc.queue.size: 1024

# How long a call may wait for its result.
drpc.request.timeout.secs: 600

# How often Nimbus looks for bundles to remove.
nimbus.cleanup.inbox.freq.secs: 600

# How long Nimbus keeps a bundle that no topology uses.
nimbus.inbox.jar.expiration.secs: 3600

# The port of Nimbus's API.
nimbus.port: 6627

# The Nimbuses that commands try, each a host or a host:port.
nimbus.seeds: ["localhost"]

# How long a supervisor may be absent from ZooKeeper before its tasks move.
nimbus.supervisor.timeout.secs: 20

# How long workers may take to fetch, install and open before the start counts as failed.
nimbus.task.launch.secs: 600

# Storm's name for nimbus.port, used if that is unset.
nimbus.thrift.port: null

# How long a supervisor keeps an unpacked bundle that no worker uses.
rainband.bundle.retention.secs: 600

# The file with the cluster's credential. Unset, it is ~/.rainband/credential.pem.
rainband.credential.file: null

# The address on which daemons and workers listen. 0.0.0.0 lets other machines in.
rainband.listen.address: "127.0.0.1"

# The most log that a topology keeps in one slot. The oldest eighth is dropped to make room.
rainband.log.max.bytes: 33554432

# How long logs are kept after their topology has left a machine.
rainband.log.retention.secs: 604800

# The port on which a supervisor serves `/metrics` and health checks. With 0 it serves none.
rainband.supervisor.metrics.port: null

# A PEM file with the web UI's key and certificate. Unset, it uses the credential's beyond loopback, and no TLS on loopback.
rainband.ui.certificate.file: null

# Further host names by which the web UI may be reached, such as that of a proxy.
rainband.ui.names: null

# How long the tasks of a new version must stay up before it replaces the old one and gets input.
rainband.update.probation.secs: 2

# Where daemons keep bundles, logs and topologies' data. Unset, it is ~/.rainband/local.
storm.local.dir: null

# The name by which other machines reach this one. Unset, it is the listen address, or the host name for 0.0.0.0.
storm.local.hostname: null

# Milliseconds that a starting daemon waits for ZooKeeper.
storm.zookeeper.connection.timeout: 5000

# The port of a ZooKeeper server that names none.
storm.zookeeper.port: 2181

# The node under which the cluster keeps its records.
storm.zookeeper.root: "/rainband"

# The ZooKeeper servers, each a host or a host:port.
storm.zookeeper.servers: ["localhost"]

# Milliseconds until ZooKeeper takes a silent daemon for dead, and so until a standby Nimbus leads.
storm.zookeeper.session.timeout: 10000

# Connect to ZooKeeper over TLS.
storm.zookeeper.ssl.enable: false

# A PEM file with the key and certificate to show ZooKeeper, if it asks for one.
storm.zookeeper.ssl.keystore.path: null

# A PEM file with the authorities that ZooKeeper's certificate may come from. Unset, they are the system's.
storm.zookeeper.ssl.truststore.path: null

# How often a supervisor looks for bundles and logs to remove.
supervisor.localizer.cleanup.interval.ms: 60000

# This machine's labels, for `placement`.
supervisor.scheduler.meta: null

# One port for each worker that this machine may run.
supervisor.slots.ports: [6700, 6701, 6702, 6703]

# The port on which a supervisor serves status and logs to Nimbus. 0 takes any free port.
supervisor.thrift.port: 6628

# How long a worker may fail to answer its supervisor before it is replaced.
supervisor.worker.timeout.secs: 30

# The address on which a Nimbus serves the web UI. Unset, it is rainband.listen.address.
ui.host: null

# The port of the web UI and its endpoints. 0 takes any free port, as happens too if this is unset and 8080 is taken.
ui.port: 8080
