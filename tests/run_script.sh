#!/bin/sh
# usage: run_script.sh LIMB SCRIPT [OPTION...]
# Runs a script from its own folder. It passes by exiting with 0 and, where a .out file is beside it, printing that.
# The hash seed follows from the script's name and the options, unless LIMB_HASH_SEED is set.
set -eu
limb=$(realpath "$1")
script=$(basename "$2")
cd "$(dirname "$2")"
shift 2
LIMB_HASH_SEED=${LIMB_HASH_SEED:-$(echo "$script $*" | cksum | cut -d ' ' -f 1)}
export LIMB_HASH_SEED

output=$(mktemp)
trap '[ $? = 0 ] || echo "failed with LIMB_HASH_SEED=$LIMB_HASH_SEED"; rm -f "$output"' EXIT
# A test that hangs is ended by a signal.
trap 'exit 1' INT TERM
status=0
"$limb" -E "$@" "$script" >"$output" || status=$?
if [ -f "${script%.lua}.out" ]; then
  diff -u "${script%.lua}.out" "$output"
else
  cat "$output"
fi
exit "$status"
