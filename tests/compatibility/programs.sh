#!/bin/sh
# usage: programs.sh LIMB [OPTION...]
# Debian's busted and LuaRocks, unchanged and offline.
set -eu
limb=$(realpath "$1")
shift
cd "$(mktemp -d)"
trap 'rm -rf "$PWD"' EXIT
export HOME="$PWD"

cat >stack_spec.lua <<'LUA'
describe("a stack", function()
  it("pops what was pushed", function() assert.same({ 1, { 2 } }, { table.remove { 0, 1 }, { 2 } }) end)
  it("spies", function()
    local watched = spy.new(function() end)
    watched(1, "a")
    assert.spy(watched).was.called_with(1, "a")
    assert.has_error(function() error "boom" end, "boom")
  end)
  it("notices a failure", function() assert.equal(1, 2) end)
end)
LUA
if "$limb" "$@" /usr/bin/busted stack_spec.lua >report; then exit 1; fi
grep '2 successes / 1 failure / 0 errors' report

echo 'return { answer = 42 }' >sample.lua
cat >sample-1.0-1.rockspec <<'LUA'
package = "sample"
version = "1.0-1"
source = { url = "file://sample" }
description = { summary = "A sample", license = "MIT" }
build = { type = "builtin", modules = { sample = "sample.lua" } }
LUA
for command in 'lint sample-1.0-1.rockspec' 'make --deps-mode=none' 'show sample' 'list --porcelain'; do
  # shellcheck disable=SC2086
  "$limb" "$@" /usr/bin/luarocks --lua-dir /usr --tree "$PWD/tree" $command >report
done
grep '^sample.1.0-1.installed' report
LUA_PATH='tree/share/lua/5.4/?.lua' "$limb" "$@" -e 'assert(require "sample".answer == 42)'
"$limb" "$@" /usr/bin/luarocks --lua-dir /usr --tree "$PWD/tree" remove sample
[ ! -e tree/share/lua/5.4/sample.lua ]
