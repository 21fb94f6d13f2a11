#!/usr/bin/env bash
# Runs go test with the given arguments. It shows each package's result and all
# that a failing test printed, then lists what was skipped and why. With
# CI=true, a skip is a failure.
set -uo pipefail
log=$(mktemp)
trap 'rm -f "$log"' EXIT

go test -v -timeout 30m "$@" 2>&1 | tee "$log" | grep -a -E '^(ok|FAIL)[[:space:]]'
status=${PIPESTATUS[0]}
if ((status != 0)); then
  grep -a -vE '^ *(=== (RUN|PAUSE|CONT)|--- PASS|PASS$|ok |\? )' "$log"
fi

count() { grep -a -cE "^ *--- $1: " "$log"; }
skipped=$(count SKIP)
if ((skipped > 0)); then
  echo "Skipped:"
  grep -a -B1 -E '^ *--- SKIP: ' "$log" | grep -a -v '^--$'
  [[ ${CI:-} == true ]] && status=1
fi
echo "$(count PASS) passed, $(count FAIL) failed, $skipped skipped"
exit "$status"
