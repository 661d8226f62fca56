spouts:
  a: {run: python3 splt.py}              # ! there is no file splt.py; did you mean "split.py"?
  b: {run: [python3, -u, bolts/x.py]}    # ! there is no file bolts/x.py; relative paths start in
  c: {run: ./split.py}                   # ! ./split.py is not executable
  d: {run: split.py}                     # ! write ./split.py, or name its interpreter
  e: {run: [python3 split.py]}           # ! make each argument an item of its own
  f: {run: cat x | sort}                 # ! without a shell, so |, &&, ; and > do not work
  g: {run: cat > x}                      # ! without a shell
  h: {run: A=1 cat}                      # ! set A under env
  i: {run: cat $HOME}                    # ! run has no shell to expand
  j: {run: cat *.txt}                    # ! run has no shell to expand
  k: {run: 'cat "$(id)"'}                # ! run has no shell to expand
  l: {run: cat "x}                       # ! the command is not valid shell
  m: {run: ""}                           # ! has an empty command
  n: {run: []}                           # ! has an empty command
  o: {run: python3 -m absent.py}
  p: {pipe: cat x | awk -f sum.awk}      # ! there is no file sum.awk
  q: {pipe: cd sub && ./made.sh}
  r:
    pipe: sed 's/ # x//'                 # ! as a comment, which cuts the command short
  s: {pipe: cat, format: csv, outputs: [a]}  # ! format cannot be "csv"
  t: {pipe: cat, format: tsv}            # ! does not name the fields of its tsv output
  u: {pipe: cat, outputs: [a, b]}        # ! a text line is one field, not 2
  v: {pipe: cat, outputs: {other: [a]}}  # ! emits on the default stream alone
  w: {pipe: cat, types: {lines: int}}    # ! has no output field "lines"; did you mean "line"?
  x: {pipe: cat, scope: all}             # ! scope is for bolts
  y: {run: {a: b}}                       # ! run must be a command or a list, not a map
  z: {pipe: jq .event.ts}
  cut:
    pipe: grep #tag                      # ! as a comment, which leaves "grep"
    env: #none
  commented: #harmless
    use: source #harmless
