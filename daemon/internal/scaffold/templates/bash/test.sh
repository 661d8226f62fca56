#!/usr/bin/env bash
set -euo pipefail

counts=$(echo 'rain  roof rain' | "$RAINBAND_BIN" run --quiet --var input=- | sort)
diff -u - <(echo "$counts") <<'WANTED'
{"word":"rain","count":2}
{"word":"roof","count":1}
WANTED
echo ok
