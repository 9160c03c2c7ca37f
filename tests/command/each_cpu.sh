#!/bin/sh
# usage: each_cpu.sh LIMB SCRIPT [ARG...]
# The script prints what it prints interpreted when it is compiled for each level, and on emulated CPUs of each level.
set -eu
limb=$1
shift
expected=$("$limb" -E --jit=off "$@")

check() {
  actual=$("$@")
  [ "$actual" = "$expected" ] || { printf '%s\nprints\n%s\ninstead of\n%s\n' "$*" "$actual" "$expected" && exit 1; }
}

for level in v1 v2 v3 v4; do
  check "$limb" -E --cpu=$level "$@"
  check "$limb" -E --cpu=$level --jit=eager "$@"
done
for model in qemu64 Nehalem Haswell; do
  check qemu-x86_64 -cpu $model "$limb" -E "$@"
done
