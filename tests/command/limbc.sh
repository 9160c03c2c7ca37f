#!/bin/bash
# usage: limbc.sh LIMBC LIMB OTHER_LIMB
# The compiler's options, and what the command of the other version of Lua says of its chunks.
set -eu
compiler=$(realpath "$1") command=$(realpath "$2") other=$(realpath "$3")
limbc() { "$compiler" "$@"; }
limb() { "$command" "$@"; }
cd "$(mktemp -d)"
trap 'rm -rf "$PWD"' EXIT

prints() {
  local text=$1 output
  shift
  output=$("$@" 2>&1) && [[ $output == *"$text"* ]] && return
  echo "$* does not print $text, but: $output" && exit 1
}
fails() {
  local text=$1 output
  shift
  ! output=$("$@" 2>&1) && [[ $output == *"$text"* ]] && return
  echo "$* does not fail with $text, but: $output" && exit 1
}

printf '\357\273\277#!/usr/bin/lua\r\ngreeting = "hello"\r\n' >first.lua
echo 'local name = ... or "all" print(greeting, name)' >second.lua
printf '\nerror "stop"\n' >failing.lua
echo 'x = = 1' >wrong.lua

limbc -p first.lua second.lua
[ ! -e luac.out ]
fails "wrong.lua:1: unexpected symbol near '='" limbc first.lua wrong.lua
[ ! -e luac.out ]

limbc first.lua second.lua
prints $'hello\tall' limb luac.out
prints 'main <second.lua:0,0>' limbc -l -p second.lua
prints '_ENV "greeting"' limbc -l
prints 'locals (1)' limbc -l -l -p second.lua

limbc -o second.luac - <second.lua
prints $'nil\tyou' limb second.luac you
limbc -o second.luac first.lua second.luac
prints $'hello\tall' limb second.luac

limbc -o - failing.lua >failing.luac
fails 'failing.lua:2: stop' limb failing.luac
limbc -s -o failing.luac failing.lua
if grep -q failing.lua failing.luac; then exit 1; fi
fails 'stop' limb failing.luac

fails "which the command '$(basename "$command")' runs" "$other" luac.out
head -c 40 luac.out >short.luac
fails 'truncated chunk' limbc -p short.luac
fails 'cannot open absent.lua' limbc absent.lua
fails 'cannot write absent/out' limbc -o absent/out first.lua
fails "unrecognized option '-x'" limbc -x
fails "'-o' needs argument" limbc -o
fails 'no input files' limbc
prints "$(limb -e 'io.write(_VERSION)')" limbc -v
