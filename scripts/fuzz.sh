#!/usr/bin/env bash
# Usage: fuzz.sh TIME [PATTERN]. Runs Go's fuzzer for TIME on every target whose "folder name" matches.
# A failing input is saved under the package's testdata/fuzz; commit it with the fix.
# GOMAXPROCS sets the number of fuzzing processes.
set -euo pipefail
cd "$(dirname "$0")/.."

work=$PWD/.tools/fuzz
ran=0 built='' failed=()
while IFS=: read -r file declaration; do
  folder=$(dirname "$file") target=${declaration#func }
  [[ "$folder $target" =~ ${2:-.} ]] || continue
  echo "== $folder $target"
  ran=$((ran + 1))
  # `go test -fuzz` would instrument every library too, which takes minutes and guides the search away from our code.
  [[ $built == "$folder" ]] || go test -c -vet=off -gcflags='rainband/...=-d=libfuzzer' -o "$work/$folder/test" "./$folder"
  built=$folder
  # Go sometimes reports the end of the time as a failure, with no input to blame.
  (cd "$folder" && "$work/$folder/test" -test.run '^$' -test.fuzz "^$target\$" -test.fuzztime "$1" \
    -test.fuzzminimizetime 200x -test.fuzzcachedir "$work/$folder" </dev/null | tee "$work/log") ||
    [[ $(tail -n 2 "$work/log") == $'    context deadline exceeded\nFAIL' ]] || failed+=("$target")
done < <(grep -rEo --include='*_test.go' '^func Fuzz[A-Za-z0-9_]*' daemon multilang shell-adapters | sort)

if ((ran == 0)); then
  echo "no fuzz target matches ${2:-}" >&2
  exit 1
elif ((${#failed[@]} > 0)); then
  echo "failed: ${failed[*]}" >&2
  exit 1
fi
