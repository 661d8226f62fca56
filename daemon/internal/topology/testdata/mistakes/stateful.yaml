spouts:
  s: {run: cat, outputs: [key, at]}
  t: {run: cat, outputs: [key, when]}
  fixed: {use: source}                                                   # ! spout fixed cannot resume
  keeper: {run: cat, state: true}                                        # ! position and seek
bolts:
  shuffled: {run: cat, state: true, inputs: [s]}                         # ! its input from s has the shuffle grouping
  mixed: {run: cat, state: true, inputs: [{from: s, fields: [key]}, {from: t, grouping: global}]}  # ! from t has the global grouping
  uneven: {run: cat, state: true, inputs: [{from: s, fields: [key]}, {from: t, fields: [key, when]}]}  # ! same number of fields
  busy: {run: cat, state: true, concurrency: 2, inputs: [{from: s, fields: [key]}]}  # ! use parallelism instead
  piped: {pipe: cat, window: {count: 2}, inputs: [fixed]}                # ! move it to a bolt with run
  worded: {run: cat, state: 24h, inputs: [s]}                            # ! write true, or {ttl: 24h}
  timed: {run: cat, state: {ttl: 60}, inputs: [{from: s, grouping: global}]}  # ! ttl needs a unit
  bare: {run: cat, window: 10s, inputs: [s]}                             # ! the window has no size
  both: {run: cat, window: {length: 1s, gap: 1s}, inputs: [s]}           # ! has length and gap
  typo: {run: cat, window: {length: 1s, slid: 1s}, inputs: [s]}          # ! did you mean "slide"
  holes: {run: cat, window: {length: 1s, slide: 2s}, inputs: [s]}        # ! some tuples would be in no window
  dense: {run: cat, window: {length: 24h, slide: 1ms}, inputs: [s]}      # ! would be in 86400000 windows
  fine: {run: cat, window: {length: 1500us}, inputs: [s]}                # ! whole number of milliseconds
  counted: {run: cat, window: {count: 5, slide: 1s}, inputs: [s]}        # ! slide must be
  session: {run: cat, window: {gap: 1s, slide: 1s}, inputs: [s]}         # ! does not slide
  lagging: {run: cat, window: {gap: 1s, lag: 1s}, inputs: [s]}           # ! lag is for event time
  units: {run: cat, window: {gap: 1s, time: at, unit: h}, inputs: [s]}   # ! unit cannot be "h"
  timeless: {run: cat, window: {gap: 1s, time: at}, inputs: [s, t]}      # ! which stream default of t does not have
  halfkeyed: {run: cat, window: {count: 2}, inputs: [{from: s, fields: [key]}, t]}  # ! its input from t has no key
  unlike: {run: cat, window: {gap: 1s, time: key, late: late}, inputs: [s, t]}  # ! s and t send different ones
  taken: {run: cat, window: {gap: 1s, time: at, late: default}, outputs: [n], inputs: [s]}  # ! carries the input's fields, [key, at]
  loop:
    run: cat
    state: true                                                          # ! cannot have state inside a cycle
    outputs: [key]
    inputs:
      - {from: s, fields: [key]}
      - {from: loop, fields: [key]}                                      # ! exactly-once allows none
  zoned: {run: cat, window: {length: 1d, time: at, zone: Europe/Berlin}, inputs: [s]}  # ! zone can only be UTC
  years: {run: cat, window: {length: 366d}, inputs: [s]}                 # ! at most a year
  halved: {run: cat, window: {length: 1.5d}, inputs: [s]}                # ! must be a duration
  dotted: {run: cat, inputs: [s.rejects]}                                # ! write {from: s, stream: rejects}
