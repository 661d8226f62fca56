#!/usr/bin/env bash
. rainband.sh

# The tuple's values are the arguments. Emits are anchored to it. Returning 0 acks it, and anything else fails it.
process() {
  local words word
  read -r -a words <<<"$1"
  for word in "${words[@]}"; do
    emit "$word"
  done
}

run_bolt
