storm.zookeeper.servers: [127.0.0.1]
storm.local.hostname: 127.0.0.1
nimbus.seeds: [127.0.0.1]

# Storm would take unauthenticated connections on every interface. These keep it on loopback: its one worker has no peer.
storm.thrift.transport: LoopbackTransport
supervisor.thrift.transport: LoopbackTransport
storm.messaging.transport: org.apache.storm.messaging.local.Context
