#!/bin/sh
# usage: gnuplot.sh LIBRARY MODE
# Debian's gnuplot writes TikZ through a driver in Lua. On the drop-in library it must write the same picture.
set -eu
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
ln -s "$(realpath "$1")" "$folder/liblua5.4.so.0"
cd "$folder"

plot() {
  "$@" gnuplot -e "set terminal tikz; set samples 1000; set isosamples 6;
    plot sin(x) * x with linespoints, besj0(x) with impulses; set samples 100; splot x * y with pm3d" | grep -v '^%'
}
plot env >expected
plot env LD_LIBRARY_PATH="$folder" LIMB_OPTIONS="$2 --dump=trace,functions" >actual 2>dump
grep -q gpsetpointsize expected
LD_LIBRARY_PATH="$folder" ldd "$(command -v gnuplot)" | grep -q "$folder"
[ "$2" = --jit=off ] || grep -q "^---- " dump
cmp expected actual
