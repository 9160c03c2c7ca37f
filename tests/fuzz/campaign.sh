#!/usr/bin/env bash
# usage: campaign.sh BUILD SANITIZED_BUILD SECONDS
# Runs every fuzzer on fresh seeds, on two cores. It prints each finding at once, and sums up in the last line.
set -euo pipefail
build=$1 sanitized=$2 seconds=$3
here=$(dirname "$0")
seed=$(($(date +%s) * 1000000))
log=$(mktemp)
trap 'rm -f "$log"' EXIT

# Takes the script, the build, the first seed, and its share of the time in per cent.
search() { lua5.4 "$here/$1" "$2/limb" "$3" 500000 $((seconds * $4 / 100 + 1)) || echo "FAILED: $1 on $2"; }

fuzz_parsers() {
  mapfile -t targets < <(sed -n 's/^function targets\.\([a-z]*\).*/\1/p' "$here/parsers.lua")
  for target in "${targets[@]}"; do
    "$here/parsers.sh" "$sanitized/tests/fuzz/parsers" "$target" -max_total_time=$((seconds / 4 / ${#targets[@]} + 1)) ||
      echo "FINDING in the $target parser"
  done
}

{
  {
    search differential.lua "$build" $seed 65
    search mutants.lua "$build" $seed 35
  } &
  search mutants.lua "$sanitized" $((seed + 500000)) 30
  search differential.lua "$sanitized" $((seed + 500000)) 45
  fuzz_parsers
  wait
} | tee "$log"

awk '
  function before(word, k) { for (k = 2; k <= NF; k++) if ($k == word) return $(k - 1) }
  /^FINDING / { findings++ }
  /^FAILED: / { failures++ }
  /^(generated|mutants), seeds / { count[$1] += before("programs"); traces += before("traces,"); exits += before("exits,") }
  match($0, /; skipped CPU levels:.*/) { skipped = substr($0, RSTART) }
  / inputs$/ { inputs += $2 }
  END {
    if (failures && !findings) skipped = skipped "; a fuzzer failed to run"
    printf "%.0f generated programs, %.0f mutants, %.0f traces, %.0f exits, %.0f parser inputs, %d findings%s\n",
      count["generated,"], count["mutants,"], traces, exits, inputs, findings, skipped
    exit findings + failures != 0
  }' "$log"
