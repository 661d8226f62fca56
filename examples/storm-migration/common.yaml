config:
  topology.workers: 1
  topology.max.spout.pending: 100

bolts:
  - id: log
    className: org.apache.storm.flux.wrappers.bolts.LogInfoBolt
