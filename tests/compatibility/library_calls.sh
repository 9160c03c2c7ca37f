#!/bin/sh
# usage: library_calls.sh LIMB [OPTION...]
# Seeded random calls of the standard library must print what they print on lua5.4. A hook turns off the frameless
# form of each function, so the second run checks the full form.
set -eu
script=$(dirname "$0")/library_calls.lua
expected=$(mktemp)
trap 'rm -f "$expected"' EXIT

lua5.4 "$script" >"$expected"
"$@" "$script" | diff -a "$expected" -
"$@" -e 'debug.sethook(function() end, "", 1000)' "$script" | diff -a "$expected" -
