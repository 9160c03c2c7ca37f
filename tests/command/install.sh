#!/bin/sh
# usage: install.sh BUILD_FOLDER
# Installs under a temporary root, and then uses the copy in each way that docs/installing.md describes.
set -eu
host=$(dirname "$(realpath "$0")")/host.c
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
meson install -C "$1" --no-rebuild --quiet --destdir "$root"
cd "$root"
libraries=$(dirname "$(find "$root" -name liblimb.so)")
command=$(find "$root" -name limb -type f)
prefix=${command%/bin/limb}

expect() {
  text=$1
  shift
  [ "$("$@")" = "$text" ] || { echo "$* does not print $text" && exit 1; }
}

expect 255 "$command" -e 'print(require "limb.int".u8(-1))'
if nm -D --defined-only "$libraries/liblimb.so" | grep -vE ' (lua|limb_|LUA_5.4|LIMB_0)'; then
  echo "the library exports more than its API" && exit 1
fi

export PKG_CONFIG_PATH="$libraries/pkgconfig"
flags() { pkg-config --define-variable=prefix="$prefix" "$@" limb; }
# shellcheck disable=SC2046
cc -std=c99 -pedantic -Werror "$host" $(flags --cflags --libs) -o with_pkg_config
expect Limb env LD_LIBRARY_PATH="$libraries" ./with_pkg_config
# shellcheck disable=SC2046,SC2086
"${CC:-cc}" -std=c99 "$host" ${LDFLAGS:-} $(flags --cflags --libs --static | sed 's/-llimb/-l:liblimb.a/') -o static
expect Limb ./static

cat >CMakeLists.txt <<'CMAKE'
cmake_minimum_required(VERSION 3.16)
project(host C)
find_package(limb REQUIRED)
add_executable(with_cmake "${HOST}")
target_link_libraries(with_cmake limb::limb)
add_executable(for_cpp_with_cmake "${HOST}")
target_link_libraries(for_cpp_with_cmake limb::limb-c++)
CMAKE
cmake -G Ninja -B cmake -DCMAKE_PREFIX_PATH="$prefix" -DHOST="$host" . >/dev/null
cmake --build cmake >/dev/null
expect Limb cmake/with_cmake
expect Limb cmake/for_cpp_with_cmake
# shellcheck disable=SC2046
cc "$host" $(pkg-config --define-variable=prefix="$prefix" --cflags --libs limb-c++) -o for_cpp
expect Limb env LD_LIBRARY_PATH="$libraries" ./for_cpp

for lua in lua5.4 lua5.4-c++; do
  # shellcheck disable=SC2046
  cc "$host" $(pkg-config --cflags --libs $lua) -o linked_to_lua
  expect Lua ./linked_to_lua
  expect Limb env LD_LIBRARY_PATH="$libraries/limb" ./linked_to_lua
done
