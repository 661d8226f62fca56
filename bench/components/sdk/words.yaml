name: words
spouts:
  lines:
    use: file
    with: {path: "${input}"}
bolts:
  split:
    run: python3 split.py
    inputs: [lines]
    outputs: [word]
  print:
    use: stdout
    inputs: [split]
