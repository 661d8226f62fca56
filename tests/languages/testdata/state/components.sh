#!/usr/bin/env bash
# shellcheck disable=SC2317 # rainband.sh calls the handlers
set -euo pipefail
# shellcheck source=shell-adapters/rainband.sh
. rainband.sh

count() {
  process() {
    local seen
    state_get seen 0
    state_set_json $((seen + 1))
    if [[ $3 == unsaveable ]]; then state_set_json NaN; fi
    if [[ $3 == poison ]]; then fail_with poisoned; fi
    if [[ $3 == die && ! -e died ]]; then mkdir died && kill -9 $$; fi
  }
  report() { emit "$*"; }
  process_expired() { report expired "$@"; }
  finish() { state_each report total; }
  run_bolt
}

gather() {
  add() { ops+=$3; }
  process_window() {
    ops=''
    window_each add
    emit "$* $RAINBAND_WINDOW_START $RAINBAND_WINDOW_END $ops"
  }
  run_bolt
}

rows() {
  field_types number=int time=int
  taken=0 all=()
  while IFS='' read -r row; do all+=("$row"); done <rows.txt
  next_tuple() {
    if ((taken < ${#all[@]})); then
      read -r -a values <<<"${all[taken++]}"
      emit_id "$taken" "${values[@]}"
    elif [[ -e end ]]; then
      spout_done
    fi
  }
  position() { echo "$taken"; }
  seek() { taken=$1; }
  run_spout
}

"$1"
