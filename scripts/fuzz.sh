#!/usr/bin/env bash
# Fuzzes each target for the time $1. Their seeds also run as ordinary tests.
set -euo pipefail
git grep -oE '^func Fuzz[[:alnum:]]+' -- '*_test.go' | while IFS=: read -r file function; do
  go test "./$(dirname "$file")" -run '^$' -fuzz "^${function#func }\$" -fuzztime "$1" -fuzzminimizetime 1x
done
