#!/bin/sh
# usage: listings.sh LIMB FOLDER
# The hot loops of two native workloads keep their values in registers.
set -eu
limb=$1
level=$("$(dirname "$0")/../cpu_level.sh")

# The body of the longest loop in a dump, from the line that matches $1 to the one that matches $2.
longest_loop() {
  awk -v first="$1" -v last="$2" '
    inside { body = body $0 "\n" }
    $0 ~ first { inside = 1; body = "" }
    inside && $0 ~ last { inside = 0; if (length(body) > length(best)) best = body }
    END { printf "%s", best }'
}
legal_loop() { "$limb" -E --dump=legal "$@" 2>&1 | longest_loop loophead repeat; }
has() { echo "$loop" | grep -Eq "$1" || { echo "$name has no $1" && exit 1; }; }
lacks() { ! echo "$loop" | grep -E "$1" || { echo "$name has $1" && exit 1; }; }

name=field_chain loop=$(legal_loop "$2/field_chain.lua" 500)
has mulhighu
has addcarry
lacks 'allocate|call '

name=fir_mix loop=$(legal_loop --cpu=v3 "$2/fir_mix.lua" 500)
lacks 'allocate|load f32x16'
if [ "$level" -ge 3 ]; then has 'load f32x8'; fi
if [ "$level" -ge 4 ]; then
  loop=$(legal_loop --cpu=v4 "$2/fir_mix.lua" 500)
  has 'load f32x16'
  lacks 'allocate|load f32x8'
fi
