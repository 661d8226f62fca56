# A Flux file as it was written for Storm.
name: ${name}
includes:
  - file: common.yaml
    resource: true

spouts:
  - id: sentences
    className: org.apache.storm.flux.wrappers.spouts.FluxShellSpout
    constructorArgs:
      - [python3, sentences.py]
      - [sentence]
    configMethods:
      - name: addComponentConfig
        args: [sentences.file, "${input}"]

bolts:
  - id: split
    className: org.apache.storm.flux.wrappers.bolts.FluxShellBolt
    constructorArgs:
      - [ruby, split.rb]
      - [word]
    parallelism: 2

  - id: count
    className: org.apache.storm.flux.wrappers.bolts.FluxShellBolt
    constructorArgs:
      - [node, count.js]
      - [word, count]
    parallelism: ${count.parallelism}

streams:
  - from: sentences
    to: split
    grouping:
      type: SHUFFLE
  - from: split
    to: count
    grouping:
      type: FIELDS
      args: [word]
  - from: count
    to: log
    grouping:
      type: GLOBAL
