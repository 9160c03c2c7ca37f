#!/bin/sh
# usage: chunks.sh LIMB
# Binary chunks pass both ways between Limb and lua5.4, and odd source files run as they do there.
set -eu
limb=$(realpath "$1")
cases=$(realpath "$(dirname "$0")/../cases")
cd "$(mktemp -d)"
trap 'rm -rf "$PWD"' EXIT

for name in number_keys signed_zero_nan upvalue_aliasing; do
  for strip in '' -s; do
    luac5.4 $strip -o theirs.luac "$cases/$name.lua"
    lua5.4 theirs.luac >expected
    "$limb" theirs.luac | diff expected -
    SOURCE=$cases/$name.lua STRIP=$strip "$limb" >ours.luac \
      -e 'io.write(string.dump(loadfile(os.getenv "SOURCE"), os.getenv "STRIP" ~= ""))'
    lua5.4 ours.luac | diff expected -
  done
done

same() {
  lua5.4 file.lua >expected 2>&1 || echo failed >>expected
  "$limb" file.lua >actual 2>&1 || echo failed >>actual
  sed -i 's/^lua5.4: //' expected
  sed -i "s|^$limb: ||" actual
  diff -a expected actual
}
line='print(debug.getinfo(1, "l").currentline)'
for source in "\0357\0273\0277$line" "#!/usr/bin/lua\n$line" "\0357\0273\0277#x\r\n\r\n$line" '#' '' \
  "\r\n\n\r\r\r$line" 'print(#[[\r\na\r\nb\rc]], #"a\\\r\nb")' 'print(#"\0303\0251\0377") -- \0376' \
  'local \0303\0251 = 1' 'print(1)\0032'; do
  printf '%b' "$source" >file.lua
  same
done
{ echo '#!/usr/bin/lua' && echo "$line" | luac5.4 -o - -; } >file.lua
same
