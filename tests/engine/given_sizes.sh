#!/bin/sh
# usage: given_sizes.sh LIMB [OPTION...]
set -eu
script=$(dirname "$0")/given_sizes.lua
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
lua5.4 -E "$script" >"$work/expected"
"$@" -E "$script" >"$work/actual"
cmp "$work/expected" "$work/actual"
