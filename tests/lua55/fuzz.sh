#!/bin/sh
# usage: fuzz.sh GENERATOR LIMB ARGUMENT...
# Runs a generator for Lua 5.5. The Lua that runs it, and that portable programs are compared with, is the one under the
# prefix $LUA55 or in build-lua5.5, or else Limb itself.
LUA=${LUA55:-$(dirname "$0")/../../build-lua5.5}/bin/lua
[ -x "$LUA" ] || LUA=$2
export LUA
exec "$LUA" -E "$@"
