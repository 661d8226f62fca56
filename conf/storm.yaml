# Settings for a cluster of three machines. The same file serves each of them, and any machine that submits.
# It goes in ~/.storm/storm.yaml, or anywhere with --config. defaults.yaml lists every key.

storm.zookeeper.servers: [one.example.com, two.example.com, three.example.com]
nimbus.seeds: [one.example.com, two.example.com]

# Daemons and workers listen on loopback unless told otherwise.
rainband.listen.address: 0.0.0.0
# Set this on a machine whose host name the others cannot resolve.
# storm.local.hostname: 10.0.0.11

# One port for each worker that a machine may run.
supervisor.slots.ports: [6700, 6701, 6702, 6703]
# Labels that a component's `placement` can ask for.
# supervisor.scheduler.meta: {gpu: "yes"}

# Use these if ZooKeeper is reached over a network that others can read.
# storm.zookeeper.ssl.enable: true
# storm.zookeeper.ssl.truststore.path: /etc/rainband/zookeeper-ca.pem
