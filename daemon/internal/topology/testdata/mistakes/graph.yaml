spouts:
  lines: {use: source}
  pairs: {run: cat, outputs: {default: [word, count], picks: [word]}}
bolts:
  a: {run: cat, inputs: [line]}                                   # ! unknown component "line"; did you mean "lines"?
  b: {run: cat, inputs: [{from: pairs, stream: pick}]}            # ! has no stream "pick"; did you mean "picks"?
  c: {run: cat, inputs: [{from: pairs, fields: [wrod]}]}          # ! has no field "wrod"; did you mean "word"?
  d: {run: cat, inputs: [{from: pairs, grouping: local_or_shuffle}]}  # ! did you mean "local-or-shuffle"?
  e: {run: cat, inputs: [{from: pairs, grouping: fields}]}        # ! needs at least one field
  f: {run: cat, inputs: [{from: pairs, grouping: all, fields: [word]}]}  # ! the all grouping takes no fields
  g: {run: cat, inputs: [{stream: picks}]}                        # ! does not name one component
  h: {run: cat, inputs: [lines, lines]}                           # ! reads stream default of lines twice
  i: {run: cat, inputs: [h]}                                      # ! bolt h, which declares no outputs
  j: {run: cat, inputs: [{from: pairs, stream: picks, grouping: direct}]}
  k: {run: cat, inputs: [{from: pairs, stream: picks}]}           # ! shuffle grouping here and the direct grouping in bolt j
  l: {pipe: cat, inputs: [pairs]}                                 # ! is a text pipe, which takes one field, but pairs sends 2
  m: {run: cat, inputs: [{from: l, grouping: direct}]}            # ! bolt l cannot choose a task
  n: {pipe: cat}                                                  # ! bolt n has no inputs
  o: {pipe: cat, inputs: [n]}
  p: {pipe: cat, inputs: [q]}                                     # ! no spout reaches bolt p
  q: {pipe: cat, inputs: [p]}                                     # ! no spout reaches bolt q
  r: {use: sink, with: {path: out}, inputs: [lines]}
  s: {run: cat, inputs: [r]}                                      # ! the built-in sink emits nothing
  t: {run: cat, inputs: [lines], outputs: [a, a]}                 # ! has the field "a" twice
  u: {run: cat, inputs: [lines], outputs: "a, b"}                 # ! write a list
  v: {run: cat, inputs: [lines], outputs: {__tick: [a]}}          # ! stream ids that start with __ are reserved
