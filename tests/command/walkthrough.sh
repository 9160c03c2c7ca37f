#!/bin/sh
# usage: walkthrough.sh LIMB PAGE
# Saves the page's Lua block as sum.lua, runs the command of each console block, and compares the output with the page's.
set -eu
limb=$(realpath "$1") page=$(realpath "$2")
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
unset LIMB_OPTIONS

blocks() { awk -v opening="\`\`\`$1" '/^```/ { inside = $0 == opening; next } inside' "$page"; }
blocks lua >sum.lua
blocks console >page.txt

for stage in trace dag legal asm exits; do
  grep -q "^\\$ limb .*--dump=$stage " page.txt || { echo "the page has no listing of $stage" && exit 1; }
done

sed -n 's/^\$ limb //p' page.txt | while read -r arguments; do
  echo "\$ limb $arguments"
  echo "$arguments" | xargs "$limb" -E 2>&1
done >printed.txt
diff -u page.txt printed.txt
