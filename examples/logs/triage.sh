# shellcheck shell=bash source=/dev/null
. rainband.sh

field_types status=int requests=int bytes=int
requests=0 total_bytes=0

process() {
  local path=$1 status=$2 bytes=$3
  requests=$((requests + 1)) total_bytes=$((total_bytes + bytes))
  if ((status >= 500)); then
    emit_to errors "$path" "$status"
  elif ((status < 400)); then
    emit "$path"
  fi
}

finish() { emit_to totals "$requests" "$total_bytes"; }

run_bolt
