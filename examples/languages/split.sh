# shellcheck shell=bash source=/dev/null
. rainband.sh

LC_ALL=C
set -f # a word such as * is not a pattern
# IFS takes single bytes, so the spaces beyond ASCII are listed by their UTF-8.
wide_spaces=($'\xc2[\x85\xa0]' $'\xe1\x9a\x80' $'\xe2\x80[\x80-\x8a\xa8\xa9\xaf]' $'\xe2\x81\x9f' $'\xe3\x80\x80')

process() {
  local line=${1//[$'\v\f\r']/ } space word
  if [[ $line == *[$'\x80'-$'\xff']* ]]; then
    for space in "${wide_spaces[@]}"; do line=${line//$space/ }; done
  fi
  for word in $line; do emit "$word"; done
}

run_bolt
