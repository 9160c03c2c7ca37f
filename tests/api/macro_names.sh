#!/bin/sh
# usage: macro_names.sh LIMB_INCLUDES LUA_INCLUDES
# The public headers define the same macros as Debian's Lua 5.4, under each switch that a module's build may set.
set -eu
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

# Leaves out a macro that came after Debian's 5.4.4, the guard of a header of Debian's own, and Limb's names.
names() {
  printf '#include <%s.h>\n' lua lauxlib lualib | cc "$@" -dM -E - |
    sed 's/^#define \([A-Za-z0-9_]*(\{0,1\}\).*/\1/' | grep -vx -e LUA_IGMARK -e _LUA_DEB_MULTIARCH_ -e 'LIMB_.*' | sort
}

for switch in NOTHING LUA_COMPAT_5_3 LUA_COMPAT_APIINTCASTS LUA_LIB LUA_CORE LUA_USE_LINUX LUA_USE_APICHECK LUAI_ASSERT; do
  names -I"$1" -D$switch >"$folder/limb"
  names -I"$2" -D$switch >"$folder/lua"
  grep -qx 'lua_pop(' "$folder/limb"
  diff "$folder/lua" "$folder/limb" || { echo "with $switch"; exit 1; }
done
