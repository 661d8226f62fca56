name: my.topology                        # ! "my.topology" cannot name a topology
guarantee: exactly_once                  # ! did you mean "exactly-once"
spout: {}                                # ! unknown key "spout" in the topology; did you mean "spouts"?
config:
  topology.workers: two                  # ! topology.workers must be a whole number
  topology.debg: true                    # ! did you mean "topology.debug"?
  country: NO                            # ! NO could be text or a boolean
spouts:
  s:
    use: source
    inputs: [a]                          # ! spout s cannot have inputs
    concurrency: 2                       # ! use parallelism instead
  __s: {use: source}                     # ! ids that start with __ are reserved
  a/b: {use: source}                     # ! "a/b" cannot name a component
bolts:
  s: {pipe: cat}                         # ! "s" already names the spout at keys.yaml:9
  a:
    run: cat
    inputs: [s]
    paralelism: 2                        # ! did you mean "parallelism"?
    environment: {}                      # ! did you mean "env"?
    with: {a: 1}                         # ! with goes only with use
    timeout: 30                          # ! timeout needs a unit; write 30s or 30ms
    start_timeout: soon                  # ! must be a duration
    concurrency: 0                       # ! concurrency must be from 1 to 4096, not 0
    batch: {size: 5}                     # ! unknown key "size" in batch; choose from max, wait
    retry: {backoff: 2s, max_backoff: 1s}  # ! max_backoff is less than backoff
    env: [A=1]                           # ! env must be a map, not a list
  b:
    run: cat
    inputs: [s]
    parallelism: 4
    tasks: 2                             # ! has 2 tasks for 4 executors
    env: {A: }                           # ! A has no value in env
  c: {run: cat, inputs: s, tasks: 010}   # ! could be decimal or octal
  d: {run: cat, inputs: s, tasks: 1e9}   # ! tasks must be a whole number
  e: {run: cat, pipe: cat, inputs: s}    # ! bolt e has run and pipe; keep only one
  f: {inputs: s}                         # ! bolt f does not say what it runs
  g: {run: cat, inputs: f}
