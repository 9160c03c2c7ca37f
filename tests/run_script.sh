#!/bin/sh
# usage: run_script.sh LIMB SCRIPT [OPTION...]
# Runs a script from its own folder. It passes by exiting with 0 and, where a .out file is beside it, printing that.
set -eu
limb=$(realpath "$1")
script=$(basename "$2")
cd "$(dirname "$2")"
shift 2

output=$(mktemp)
trap 'rm -f "$output"' EXIT
status=0
"$limb" -E "$@" "$script" >"$output" || status=$?
if [ -f "${script%.lua}.out" ]; then
  diff -u "${script%.lua}.out" "$output"
else
  cat "$output"
fi
exit "$status"
