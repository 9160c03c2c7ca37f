#!/bin/sh
# usage: packages.sh JOB LIMB [OPTION...]
# One of Debian's Lua packages, unchanged, does a whole job as it does on lua5.4. A hang passes the limit of work.
set -eu
job=$1 limb=$(realpath "$2")
shift 2
cd "$(mktemp -d)"
trap 'rm -rf "$PWD"' EXIT
# Debian installs luacheck and markdown for Lua 5.1 only, but they are plain Lua.
export LUA_PATH=';;/usr/share/lua/5.1/?.lua;/usr/share/lua/5.1/?/init.lua'
penlight=/usr/share/lua/5.4/pl

# It finds warnings, and so exits with 1.
run_luacheck() { "$@" /usr/bin/luacheck --no-color --no-config --std lua51 $penlight/[a-l]*.lua || [ $? = 1 ]; }

run_ldoc() {
  rm -rf pages
  "$@" /usr/bin/ldoc --testing --quiet --format markdown --dir pages $penlight 2>warnings
  find pages -type f | sort | xargs cat
}

run_dkjson() { "$@" "$own_test"; }

case $job in
  luacheck) reference=lua5.4 sign='Total: [1-9][0-9]* warnings' ;;
  ldoc) reference=lua5.4 sign='<h1>Module <code>pl.tablex' ;;
  dkjson)
    own_test=/usr/share/doc/lua-dkjson/examples/jsontest.lua
    [ -f $own_test ] || { echo "This system leaves out $own_test." && exit 77; }
    # It prints in the order of `pairs`.
    reference="$limb --jit=off" sign='mixed table encoded as'
    ;;
esac
# shellcheck disable=SC2086
"run_$job" $reference >expected
grep "$sign" expected
"run_$job" "$limb" --max-work=1000000000 "$@" >actual
diff -a expected actual
