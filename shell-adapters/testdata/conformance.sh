#!/usr/bin/env bash
# The program that `rainband check-protocol` drives. docs/conformance.md says what it must do.
# shellcheck disable=SC2317 # rainband.sh calls the handlers
set -euo pipefail

if [[ $1 == unsupported ]]; then
  printf '%s\n' nul concurrency
  exit
fi

# shellcheck source=shell-adapters/rainband.sh
. "${BASH_SOURCE[0]%/*}/../rainband.sh"

wait_for() {
  until [[ -e $1 ]]; do sleep 0.01; done
  emit opened
}

bolt() {
  doom=''
  configure topology.tick.tuple.freq.secs 7
  initialize() {
    local refusal
    echo starting
    if refusal=$(conf conformance.refuse); then fail_with "$refusal"; fi
  }
  process() {
    local words word count
    if [[ $RAINBAND_STREAM == single ]]; then set -- echo; fi
    case $1 in
      echo) emit_with --keep value -- ;;
      forward) emit_with --stream pair --keep op,value -- ;;
      split)
        IFS=' ' read -r -a words <<<"$2"
        for word in ${words[@]+"${words[@]}"}; do emit "$word"; done
        ;;
      other) emit_to other "$2" ;;
      direct) emit_with --task 5 -- "$2" ;;
      unanchored) emit_with --unanchored -- "$2" ;;
      tasks)
        emit_for_tasks -- "$2"
        local IFS=,
        emit "${RAINBAND_TASKS[*]}"
        ;;
      fail) emit lost && fail_with "$2" ;;
      reject) reject "$2" ;;
      nan) emit lost && emit_with --json -- NaN ;;
      extend) extend 60 ;;
      log) log_warn "$2" ;;
      metrics) counter hits 3 && gauge depth 7 ;;
      print) printf %s "$2" && emit "$2" ;;
      source) emit "$RAINBAND_SOURCE $RAINBAND_STREAM $RAINBAND_SOURCE_TASK" ;;
      context) emit "$RAINBAND_COMPONENT_ID $RAINBAND_TASK_ID $(conf "$2")" ;;
      sleep) sleep 0.05 ;;
      wait) wait_for "$2" ;;
      flood)
        for ((count = 0; count < 20000; count++)); do emit x; done
        wait_for "$2"
        ;;
      doom) doom=$2 ;;
    esac
  }
  emit_unless_doomed() { if [[ $doom ]]; then fail_with "$doom"; else emit "$1"; fi; }
  process_tick() { emit_unless_doomed tick; }
  finish() { emit_unless_doomed finish; }
  close() { echo closed >&2; }
  run_bolt
}

manual() {
  kept=()
  process() {
    local IFS=,
    case $1 in
      hold) kept+=("$RAINBAND_TUPLE") ;;
      release)
        emit_with --anchors "${kept[*]}" -- "$2"
        ack_tuple "${kept[@]}"
        ack_tuple
        kept=()
        ;;
      drop) fail_tuple "$2" ;;
    esac
  }
  run_bolt --manual-ack
}

batch() {
  process_batch() {
    local values=() failure='' IFS=+
    if [[ $RAINBAND_STREAM == single ]]; then values=("$@") && set --; fi
    while (($#)); do
      values+=("$2")
      if [[ $1 == fail ]]; then failure=$2; fi
      shift 2
    done
    emit "${values[*]}"
    if [[ $failure ]]; then fail_with "$failure"; fi
  }
  run_bolt
}

stateful() {
  letters=''
  append() { if [[ $1 ]]; then state_set_json "${1%]},\"$2\"]"; else state_set_json "[\"$2\"]"; fi; }
  process() {
    state_get letters ''
    case $1 in
      drop) state_delete ;;
      peek) emit_letters '' "${letters:-none}" ;;
      add) append "$letters" x && state_get letters && emit_letters '' "$letters" ;;
      fail) append "$letters" x && fail_with poison ;;
    esac
  }
  emit_letters() { emit "$1${2//[^a-z]/}"; }
  append_t() { append "$2" t; }
  process_tick() { state_each append_t; }
  process_expired() { emit_letters "$1:" "$2"; }
  run_bolt
}

windowed() {
  describe() {
    description+=" $RAINBAND_STREAM:$2"
    if [[ $1 == fail ]]; then fail_with "$2"; fi
  }
  process_window() {
    description="${1--} ${RAINBAND_WINDOW_START:--} ${RAINBAND_WINDOW_END:--}"
    window_each describe
    emit "$description"
  }
  run_bolt
}

plain-spout() {
  next=0
  initialize() { IFS=' ' read -r -a words <<<"$(conf conformance.words '')"; }
  next_tuple() {
    if ((next == ${#words[@]})); then
      spout_done
      return
    fi
    local word=${words[next++]}
    case $word in
      untracked) emit untracked ;;
      other) emit_with --stream other --id other -- other ;;
      numbered) emit_id 9007199254740993 numbered ;;
      idle) ;;
      raise) fail_with "spout broke" ;;
      *) emit_id "$word" "$word" ;;
    esac
  }
  activate() { log activated; }
  deactivate() { log deactivated; }
  run_spout
}

spout() {
  ack() { log "acked $1"; }
  fail() { emit_id "$1" again; }
  plain-spout
}

resumable-spout() {
  position() { echo "$next"; }
  seek() { next=$1; }
  plain-spout
}

"$1"
