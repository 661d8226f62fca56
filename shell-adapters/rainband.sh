# shellcheck shell=bash
# Rainband's SDK for Bash. Source it, define `process` or `next_tuple`, then call `run_bolt` or `run_spout`.
#
# One `rainband shell-bridge` process speaks the protocol for the script. It sends lines of Bash, with
# every value quoted, on descriptor 97. The functions below answer on descriptor 98 with NUL-ended
# words: "VERB COUNT TUPLE", then COUNT arguments. They write at once, so they work in subshells too.

if [ -z "${BASH_VERSION-}" ]; then
  echo "rainband.sh needs bash: start the script with bash, not sh" >&2
  exit 1
fi
if declare -F run_bolt >/dev/null; then
  return 0
fi

# From here on, what the script prints goes to the log, and nothing that it runs can read the worker's messages.
exec 95<&0 96>&1 </dev/null >&2
unset RAINBAND_COMPONENT # the programs that the script runs are not components

RAINBAND_TUPLE=0
__rainband_declared=() __rainband_soh=$'\001' __rainband_del=$'\177'

# Before run_bolt or run_spout.

# configure KEY VALUE: declares configuration. VALUE is JSON, or else text.
configure() { __rainband_declared+=(config "$1" "$2"); }

# field_types FIELD=TYPE...: emits these fields as int, float, bool or json, where all are text by default.
field_types() {
  local pair
  for pair; do __rainband_declared+=(type "${pair%=*}" "${pair##*=}"); done
}

# In handlers.

# emit VALUE...: every argument is data. Bash copies a function's body on each call, so this one is short.
emit() { printf '%s\0' "emit $# $RAINBAND_TUPLE" "$@" >&98; }

# emit_to STREAM VALUE...
emit_to() { __rainband_send emit_with --stream "$1" -- "${@:2}"; }

# emit_id ID VALUE...: emits a tracked record from a spout.
emit_id() { __rainband_send emit_with --id "$1" -- "${@:2}"; }

# emit_with OPTION... -- VALUE...
emit_with() { __rainband_send emit_with "$@"; }

# emit_for_tasks OPTION... -- VALUE...: emit_with, which then sets the array RAINBAND_TASKS to the receivers.
emit_for_tasks() {
  __rainband_send emit_for_tasks "$@"
  # shellcheck disable=SC2034 # for the script
  IFS=' ' TMOUT='' read -r -u 97 -a RAINBAND_TASKS
}

# fail_with MESSAGE: makes the running handler fail, whatever it returns.
fail_with() { __rainband_send fail_with "$@"; }

# These act on the tuple in hand. With --manual-ack, they also take earlier values of RAINBAND_TUPLE.
reject() { __rainband_send reject "$@"; }         # WHY [TUPLE...]
fail_tuple() { __rainband_send fail_tuple "$@"; } # WHY [TUPLE...]
ack_tuple() { __rainband_send ack_tuple "$@"; }   # [TUPLE...]
extend() { __rainband_send extend "$@"; }         # [SECONDS [TUPLE...]]

# These act on the key in hand: the grouping value of the tuple, window or expired key, or what state_key has set.
state_key() { __rainband_send state_key "$@"; }           # TEXT...
state_set() { __rainband_send state_set "$@"; }           # TEXT
state_set_json() { __rainband_send state_set_json "$@"; } # JSON
state_delete() { __rainband_send state_delete; }

# state_get VARIABLE [DEFAULT]: sets the variable. If the key is absent and there is no default, it empties it and fails.
state_get() {
  if [[ $1 != [A-Za-z_]* || $1 == *[!A-Za-z0-9_]* ]]; then
    fail_with "state_get takes the name of a variable, not \`$1\`"
    return 1
  fi
  printf '%s\0' "state_get 0 $RAINBAND_TUPLE" >&98
  IFS='' TMOUT='' read -r -u 97 __rainband_reply
  eval "$1=${__rainband_reply:-\${2-\}}"
  [[ $__rainband_reply ]] || (($# > 1))
}

# state_each COMMAND...: runs the command, until it fails, with each key in hand and the arguments KEY... VALUE.
state_each() {
  local __rainband_result=0
  __rainband_send state_each
  while ((__rainband_result == 0)); do
    __rainband_send state_next
    IFS='' TMOUT='' read -r -u 97 __rainband_reply
    if [[ ! $__rainband_reply ]]; then break; fi
    eval "\"\$@\" $__rainband_reply"
    __rainband_result=$?
  done
  __rainband_send state_stop
  return "$__rainband_result"
}

# spout_done: the spout has no more input.
spout_done() { __rainband_send spout_done; }

log() { __rainband_log info "$@"; }
log_debug() { __rainband_log debug "$@"; }
log_warn() { __rainband_log warn "$@"; }
log_error() { __rainband_log error "$@"; }
counter() { __rainband_send counter "$1" "${2-1}"; } # NAME [DELTA]
gauge() { __rainband_send gauge "$1" "$2"; }         # NAME VALUE

# run_bolt [--manual-ack]
run_bolt() { __rainband_serve bolt "$@"; }
run_spout() { __rainband_serve spout; }

__rainband_send() { printf '%s\0' "$1 $(($# - 1)) $RAINBAND_TUPLE" "${@:2}" >&98; }

__rainband_position() { __rainband_reply=$(position) && __rainband_send position "$__rainband_reply"; }

# Until the bridge has started, stderr is the way to the log.
__rainband_log() {
  if [[ ${__rainband_calm-} ]]; then __rainband_send log "$@"; else echo "$1:" "${@:2}" >&2; fi
}

# The bridge is started from a subshell, so that a bare `wait` does not wait for it.
__rainband_connect() {
  local bin=${RAINBAND_BIN:-rainband} pipes
  if ! type -P "$bin" >/dev/null; then
    echo "rainband.sh cannot find $bin: start this script with \`rainband run\` or \`rainband test\`" >&2
    exit 1
  fi
  pipes=$(command -p mktemp -d "${TMPDIR:-/tmp}/rainband-sh.XXXXXX") || exit
  command -p mkfifo "$pipes/code" "$pipes/answers" || exit
  ("$bin" shell-bridge <&95 >&96 3>"$pipes/code" 4<"$pipes/answers" 95<&- 96>&- &)
  exec 97<"$pipes/code" 98>"$pipes/answers" 95<&- 96>&-
  command -p rm -r "$pipes"
}

__rainband_introduce() {
  local word
  for word in initialize process process_batch process_window process_expired process_tick finish close \
    next_tuple ack fail activate deactivate position seek; do
    if declare -F "$word" >/dev/null; then __rainband_declared+=(handler "$word" ""); fi
  done
  for word in "${@:2}"; do __rainband_declared+=(option "$word" ""); done
  # `read -N` takes a batch in one go, where plain `read` makes a system call for each byte.
  if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 401)); then __rainband_declared+=(feature sized ""); fi
  __rainband_declared+=(role "$1" "")
  __rainband_send hello "${__rainband_declared[@]}"
}

# Under `set -e`, a failed command ends the handler and fails its tuple, where it would end the script.
__rainband_on_error() {
  if [[ $- != *e* ]]; then return 0; fi
  if [[ ${FUNCNAME[1]} == __rainband_serve ]]; then
    set +e
    return 0
  fi
  __rainband_send note "${BASH_SOURCE[1]}, line ${BASH_LINENO[0]}: \`$2\` exited with status $1"
  return "$1"
}

# Reports that a tuple is finished. The loop over a batch calls it after a failure, or when the clock,
# less its last __rainband_blur digits, has moved on from __rainband_calm. Before Bash 5, that is always.
__rainband_report() {
  __rainband_send report "$1"
  __rainband_calm=0${EPOCHREALTIME-never.00000}
  __rainband_calm=${__rainband_calm:0:${#__rainband_calm}-__rainband_blur}
  set "$__rainband_errexit"
}

__rainband_serve() {
  __rainband_errexit=+e __rainband_calm=never __rainband_blur=5
  if [[ $- == *e* ]]; then
    __rainband_errexit=-e
    set -E
    trap '__rainband_on_error $? "$BASH_COMMAND" || return $?' ERR
  fi
  __rainband_connect
  __rainband_introduce "$@"
  while IFS='' TMOUT='' read -r -u 97 __rainband_code; do
    if [[ $__rainband_code == [0-9]* ]]; then
      LC_ALL=C IFS='' TMOUT='' read -r -u 97 -N "$__rainband_code" __rainband_code
    fi
    # An error in an expansion, such as $((1 / 0)), abandons the whole line and leaves this status.
    __rainband_status=abandoned
    eval "$__rainband_code; __rainband_status=\$?"
    __rainband_send end "$__rainband_status"
    set "$__rainband_errexit"
  done
  exit 1
}
