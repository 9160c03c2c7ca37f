#!/bin/sh
# usage: against_lua.sh LIMB LIMBC LIBRARY
# Compares with the Lua 5.5 that is installed under the prefix $LUA55, or in build-lua5.5: its scripts, its chunks and its ABI.
set -eu
here=$(realpath "$(dirname "$0")")
LUA55=${LUA55:-$here/../../build-lua5.5}
[ -x "$LUA55/bin/lua" ] || { echo "LUA55 does not name a prefix that has Lua 5.5" && exit 77; }
limb=$(realpath "$1") limbc=$(realpath "$2") library=$(realpath "$3")
cd "$(mktemp -d)"
trap 'rm -rf "$PWD"' EXIT

for script in "$here"/*.lua; do
  for strip in '' -s; do
    "$LUA55/bin/luac" $strip -o theirs.luac "$script"
    "$limbc" $strip -o ours.luac "$script"
    cmp theirs.luac ours.luac
  done
  "$LUA55/bin/luac" -o theirs.luac "$script"
  "$limb" theirs.luac
  "$limb" -e "io.write(string.dump(loadfile '$script'))" | "$LUA55/bin/lua" -
done

cc -I"$LUA55/include" "$here/host.c" -L"$LUA55/lib" -llua -o host
[ "$(LD_LIBRARY_PATH=$LUA55/lib ./host)" = "$(printf 'Lua 5.5\tLua')" ]
ln -s "$library" "$(readelf -d host | grep -o 'liblua[^]]*')"
[ "$(LD_LIBRARY_PATH=. ./host)" = "$(printf 'Lua 5.5\tLimb')" ]

cc -I"$LUA55/include" "$here/host.c" -shared -fPIC -o host.so
"$limb" -l host -e 'assert(describe)'
