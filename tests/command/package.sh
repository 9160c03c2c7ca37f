#!/bin/sh
# usage: package.sh BUILD_FOLDER
# Unpacks the Debian package elsewhere. For each version of Lua it runs a script and a host there, and has LuaRocks build
# a C rock with nothing but Limb.
set -eu
here=$(dirname "$(realpath "$0")")
build=$(realpath "$1")
cd "$(mktemp -d)"
trap 'rm -rf "$PWD"' EXIT
export HOME="$PWD"

package=$("$here/../../packaging/debian_package.sh" "$build" .)
dpkg-deb --field "$package" Depends | grep -q libc6
dpkg-deb --extract "$package" root
libraries=$(dirname "$(find "$PWD/root" -name liblimb.so)")

cat >sample.c <<'C'
#include <lua.h>
int luaopen_sample(lua_State* state) {
  lua_pushinteger(state, LUA_VERSION_NUM);
  return 1;
}
C
cat >sample-1.0-1.rockspec <<'LUA'
package = "sample"
version = "1.0-1"
source = { url = "file://sample" }
build = { type = "builtin", modules = { sample = "sample.c" } }
LUA

for version in 5.4 5.5; do
  name=limb${version#5.4}
  as_lua=$PWD/root/usr/libexec/limb/$version
  [ "$(echo 'print(_VERSION, require "limb.int".u8(-1))' | "$as_lua/bin/luac" -o - - | "$as_lua/bin/lua" -)" = "$(printf 'Lua %s\t255' $version)" ]

  # shellcheck disable=SC2046
  cc "$here/host.c" $(PKG_CONFIG_PATH=$libraries/pkgconfig pkg-config --define-variable=prefix="$PWD/root/usr" --cflags --libs "$name") -o host
  [ "$(LD_LIBRARY_PATH=$libraries ./host)" = Limb ]

  # Debian's LuaRocks is older than Lua 5.5, and does not run on it.
  root/usr/bin/limb /usr/bin/luarocks --lua-dir "$as_lua" --lua-version $version --tree "$PWD/tree" make --deps-mode=none >report
  grep -q -- "-I$as_lua/include" report
  [ "$(LUA_CPATH="tree/lib/lua/$version/?.so" "root/usr/bin/$name" -e 'io.write((require "sample"))')" = "50${version#5.}" ]
done
