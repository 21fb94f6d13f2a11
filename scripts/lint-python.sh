#!/usr/bin/env bash
# Usage: lint-python.sh BIN FILE...
# Lints every file, and type-checks those that are not test data.
set -euo pipefail
bin=$1
shift
if [[ ! -x $bin/ruff ]]; then
  echo "skipped: ruff and mypy, which need Python" >&2
  [[ ${CI:-} != true ]]
  exit
fi
"$bin/ruff" check --no-cache --line-length 120 --extend-select B,I,UP "$@"
for file; do
  [[ $file == */testdata/* ]] || "$bin/mypy" --strict --follow-imports=silent --ignore-missing-imports --cache-dir "$bin/../mypy-cache" "$file"
done
