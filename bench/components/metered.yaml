# The word count for runs that are measured from inside: its count step reports through meter.py.
name: wordcount
spouts:
  lines:
    use: file
    with: {path: "${input}", shared: true}
bolts:
  split:
    run: python3 split.py
    parallelism: 2
    inputs: [lines]
    outputs: [word]
  count:
    run: python3 count.py
    inputs: [{from: split, fields: [word]}]
