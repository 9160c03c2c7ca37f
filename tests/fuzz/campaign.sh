#!/usr/bin/env bash
# usage: campaign.sh BUILD SANITIZED_BUILD SECONDS
# Runs every fuzzer on fresh seeds, on two cores, and sums up in the last line.
set -euo pipefail
build=$1 sanitized=$2 seconds=$3
here=$(dirname "$0")
seed=$(($(date +%s) * 1000000))
logs=$(mktemp -d)
trap 'rm -rf "$logs"' EXIT

programs() { lua5.4 "$here/differential.lua" "$1/limb" "$2" 500000 $(($3 + 1)) || echo FINDING; }

programs "$build" $seed "$seconds" >"$logs/plain" &
{
  mapfile -t targets < <(sed -n 's/^function targets\.\([a-z]*\).*/\1/p' "$here/parsers.lua")
  for target in "${targets[@]}"; do
    "$here/parsers.sh" "$sanitized/tests/fuzz/parsers" "$target" -max_total_time=$((seconds / 2 / ${#targets[@]} + 1)) ||
      echo FINDING
  done
  programs "$sanitized" $((seed + 500000)) $((seconds / 2))
} >"$logs/sanitized"
wait

cat "$logs"/* | awk '
  $0 == "FINDING" { findings++; next }
  { print }
  /^seeds / { programs += $5; traces += $14; exits += $16 }
  / inputs$/ { inputs += $2 }
  END {
    printf "%.0f programs, %.0f traces, %.0f exits, %.0f parser inputs, %d findings\n", programs, traces, exits, inputs, findings
    exit findings != 0
  }'
