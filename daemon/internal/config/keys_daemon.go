package config

import (
	"math"
	"time"
)

// Keys that every daemon reads.
var (
	ZooKeeperServers = declare("storm.zookeeper.servers", []string{"localhost"}, DaemonScope,
		"The ZooKeeper servers, each a host or a host:port.")
	ZooKeeperPort = declare("storm.zookeeper.port", 2181, DaemonScope,
		"The port of a ZooKeeper server that names none.").positive().atMost(math.MaxUint16)
	ZooKeeperRoot = declare("storm.zookeeper.root", "/rainband", DaemonScope,
		"The node under which the cluster keeps its records.")
	ZooKeeperSessionTimeout = declare("storm.zookeeper.session.timeout", 10*time.Second, DaemonScope,
		"Milliseconds until ZooKeeper takes a silent daemon for dead, and so until a standby Nimbus leads.").positive()
	ZooKeeperConnectionTimeout = declare("storm.zookeeper.connection.timeout", 5*time.Second, DaemonScope,
		"Milliseconds that a starting daemon waits for ZooKeeper.").positive()
	ZooKeeperTLS = declare("storm.zookeeper.ssl.enable", false, DaemonScope,
		"Connect to ZooKeeper over TLS.")
	ZooKeeperTrustStore = declare("storm.zookeeper.ssl.truststore.path", "", DaemonScope,
		"A PEM file with the authorities that ZooKeeper's certificate may come from. Unset, they are the system's.")
	ZooKeeperKeyStore = declare("storm.zookeeper.ssl.keystore.path", "", DaemonScope,
		"A PEM file with the key and certificate to show ZooKeeper, if it asks for one.")
	LocalDir = declare("storm.local.dir", "", DaemonScope,
		"Where daemons keep bundles, logs and topologies' data. Unset, it is ~/.rainband/local.")
	LocalHostname = declare("storm.local.hostname", "", DaemonScope,
		"The name by which other machines reach this one. Unset, it is the listen address, or the host name for 0.0.0.0.")
	ListenAddress = declare("rainband.listen.address", "127.0.0.1", DaemonScope,
		"The address on which daemons and workers listen. 0.0.0.0 lets other machines in.")
	CredentialFile = declare("rainband.credential.file", "", DaemonScope,
		"The file with the cluster's credential. Unset, it is ~/.rainband/credential.pem.")
)

// Keys that Nimbus and its clients read.
var (
	NimbusSeeds = declare("nimbus.seeds", []string{"localhost"}, DaemonScope,
		"The Nimbuses that commands try, each a host or a host:port.")
	NimbusPort = declare("nimbus.port", 6627, DaemonScope,
		"The port of Nimbus's API.").positive().atMost(math.MaxUint16)
	NimbusThriftPort = declare("nimbus.thrift.port", 0, DaemonScope,
		"Storm's name for nimbus.port, used if that is unset.").positive().atMost(math.MaxUint16)
	SupervisorTimeout = declare("nimbus.supervisor.timeout.secs", 20*time.Second, DaemonScope,
		"How long a supervisor may be absent from ZooKeeper before its tasks move.")
	LaunchTimeout = declare("nimbus.task.launch.secs", 10*time.Minute, DaemonScope,
		"How long workers may take to fetch, install and open before the start counts as failed.").positive()
	UpdateProbation = declare("rainband.update.probation.secs", 2*time.Second, DaemonScope,
		"How long the tasks of a new version must stay up before it replaces the old one and gets input.")
	CleanupFrequency = declare("nimbus.cleanup.inbox.freq.secs", 10*time.Minute, DaemonScope,
		"How often Nimbus looks for bundles to remove.").positive()
	BundleExpiry = declare("nimbus.inbox.jar.expiration.secs", time.Hour, DaemonScope,
		"How long Nimbus keeps a bundle that no topology uses.").positive()
)

// Keys that a supervisor reads.
var (
	SupervisorPort = declare("supervisor.thrift.port", 6628, DaemonScope,
		"The port on which a supervisor serves status and logs to Nimbus. 0 takes any free port.")
	SlotPorts = declare("supervisor.slots.ports", []int{6700, 6701, 6702, 6703}, DaemonScope,
		"One port for each worker that this machine may run.")
	SupervisorLabels = declare("supervisor.scheduler.meta", map[string]string(nil), DaemonScope,
		"This machine's labels, for `placement`.")
	WorkerTimeout = declare("supervisor.worker.timeout.secs", 30*time.Second, DaemonScope,
		"How long a worker may fail to answer its supervisor before it is replaced.")
)

// Keys of a topology that Nimbus reads.
var (
	MinReplication = declare("topology.min.replication.count", 0, TopologyScope,
		"How many Nimbuses must hold the bundle before a submit goes ahead. Unset, all live ones are asked, and one is enough.")
	ReplicationWait = declare("topology.max.replication.wait.time.sec", time.Minute, TopologyScope,
		"How long a submit waits for Nimbuses to copy its bundle.").positive()
)
