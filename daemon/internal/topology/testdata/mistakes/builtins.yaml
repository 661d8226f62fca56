config:
  a: ${missing}                                     # ! pass --var missing=VALUE
  b: ${a:default}                                   # ! is not a variable
  c: ${open                                         # ! is not a variable
  topology.workers: ${missing}                      # ! pass --var missing=VALUE
spouts:
  a: {use: sorce}                                   # ! there is no built-in spout "sorce"; did you mean "source"?
  b: {use: sink}                                    # ! the built-in sink is a bolt; move b under bolts
  c: {use: source, with: {folow: true}}             # ! has no option "folow"; did you mean "follow"?
  d: {use: source, with: {follow: 2}}               # ! follow must be true or false
  e: {use: source, with: {skip: x}}                 # ! skip must be a whole number
  f: {use: source, with: {mode: quick}}             # ! choose from fast, safe
  g: {use: source, with: {skip: "${env:N}"}}        # ! cannot come from ${env:...}
  h: {use: source, with: {path: bok.txt}}           # ! did you mean "book.txt"?
  i: {use: source, with: {path: ~/book.txt}}        # ! only a shell expands
  j: {use: source, with: {path: later.txt, follow: true}}
  k: {use: source, with: {path: there.txt}, placement: {host: other}}
  l: {use: source, outputs: [a, b]}                 # ! emits [line]; outputs may only rename those
  m: {use: source, parallelism: "${n:-2}"}          # ! variables are filled only under with, env and config
bolts:
  n: {use: sink, inputs: [a]}                       # ! needs the option path
