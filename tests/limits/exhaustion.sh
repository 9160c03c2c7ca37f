#!/bin/bash
# usage: exhaustion.sh LIMB CASE [LIMIT VALUE]
# Runs a case of exhaustion.lua in each mode of the compiler, under an option of ulimit.
set -eu
[ $# = 2 ] || ulimit "$3" "$4"
for mode in off on eager baseline; do
  echo "--jit=$mode"
  "$1" -E "--jit=$mode" "$(dirname "$0")/exhaustion.lua" "$2"
done
