#!/bin/sh
# usage: deadlines.sh LIMB
# Recursion with no loop in it, whose calls are all inlined, still has to poll. A script that ignores its deadline is
# ended by the command's last resort, whose message names no line.
set -eu
limb=$1

stops() {
  for mode in on eager baseline; do
    message=$("$limb" -E --jit=$mode --stress=verify --timeout=0.3 -e "$1" 2>&1) || true
    case $message in
      *"(command line):"*"ran out of time"*) ;;
      *) printf '%s\nwith --jit=%s gives\n%s\n' "$1" $mode "$message" && exit 1 ;;
    esac
  done
}

tree() { echo "local function f(n) $1 if n > 0 then f(n - 1) f(n - 1) end end"; }
stops "local x = 0 $(tree 'if n & 1 == 0 then x = 1 else x = 2 end') f(99)"
stops "local all = { type, rawequal, tostring, select, rawlen, io.type, math.type } $(tree 'pcall(all[n % 7 + 1], n)') f(99)"
stops "$(tree 'coroutine.yield()') local resume = coroutine.wrap(f) do $(tree 'resume(99)') f(99) end"
