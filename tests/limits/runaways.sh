#!/bin/bash
# usage: runaways.sh LIMB
# The command stops each runaway, says why, and exits with 1.
set -u
limb=$1
script=$(dirname "$0")/runaways.lua
failures=0

expect() {
  local text=$1 output
  shift
  output=$("$limb" -E "$@" 2>&1)
  local status=$?
  [[ $status == 1 && $output == *"$text"* && $output != *escaped* ]] && return
  printf 'limb %s\nshould exit with 1 and print: %s\nbut exits with %s and prints: %s\n' "$*" "$text" "$status" "$output"
  failures=$((failures + 1))
}

for name in $("$limb" -E "$script" time); do expect 'ran out of time' --timeout=0.02 "$script" time "$name"; done
for name in $("$limb" -E "$script" memory); do expect 'ran out of memory' --max-memory=2M "$script" memory "$name"; done

at_exit='kept = setmetatable({}, {__gc = function() while true do end end})'
expect 'ran out of time' --timeout=0.02 -e "$at_exit"
expect 'ran out of time' --timeout=0.02 -e "$at_exit os.exit(0, true)"
expect 'ran out of time' --timeout=0.02 -e 'debug.sethook(function() while true do end end, "c") print "escaped"'
LIMB_OPTIONS=--timeout=0.02 expect 'ran out of time' -e 'while true do end'

# Compiled recursion at each level of nested C calls stays within the stack that docs/embedding.md asks for.
nested='local left, descend = 0
  local function recurse() if left > 0 then left = left - 1 recurse() elseif descend then descend() end end
  local function again() left = 1950 recurse() end
  for _ = 1, 300 do again() end
  function descend() string.gsub("a", ".", again) end
  for _ = 1, 20 do pcall(again) end
  again()'
(ulimit -s 2048 && expect 'stack overflow' -e "$nested" && exit "$failures") || failures=$((failures + 1))

# A pipe that is open for writing too never ends, so the script waits in C.
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
mkfifo "$folder/silent"
expect 'written'"$limb: ran out of time" --timeout=0.5 -e 'io.write "written" io.read()' <>"$folder/silent"

for option in --timeout=0 --timeout=1000 --max-memory=0 --max-memory=1G; do
  expect 'can only tighten' --timeout=100 --max-memory=8M -e "require 'limb.jit'.set '$option'"
done
expect 'ran out of time' --timeout=100 -e "require 'limb.jit'.set '--timeout=0.01' while true do end"

[ "$failures" = 0 ]
