#!/usr/bin/env bash
. rainband.sh

field_types count=int
words=()

process() {
  words+=("$1")
}

# Every input has ended.
finish() {
  ((${#words[@]})) || return 0
  printf '%s\n' "${words[@]}" | LC_ALL=C sort | LC_ALL=C uniq -c | while read -r count word; do
    emit "$word" "$count"
  done
}

run_bolt
