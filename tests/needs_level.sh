#!/bin/sh
# usage: needs_level.sh [--partly] LEVEL COMMAND...
# Runs a test that needs an x86-64 level, and reports it as skipped on a host below that. With --partly it runs there all
# the same, and can fail, but does not count as passed.
set -eu
is_partial=false
[ "$1" != --partly ] || { is_partial=true && shift; }
needed=$1 host=$("$(dirname "$0")/cpu_level.sh")
shift

[ "$host" -lt "$needed" ] || exec "$@"
if $is_partial; then "$@"; fi
echo "skipped the CPU levels above v$host, which this host lacks"
exit 77
