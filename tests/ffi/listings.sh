#!/bin/sh
# usage: listings.sh LIMB
# A trace holds inline assembly in place, with loads and constants folded into it, and branches on its flags.
set -eu
limb=$1

# Takes a definition's fields and a loop's body. The lines after the last label that is jumped back to are the loop.
compile() {
  listing=$("$limb" -E --dump=asm -e "
    local f, words, sum = require 'limb.asm'.define { $1 }, require 'limb.array'.new('i64', 1000), 0
    for i = 1, 1000 do $2 end" 2>&1 | sed -n '/^loop:/,/loop$/p')
}
has() { echo "$listing" | grep -Eq "$1" || { echo "no '$1' in: $listing" && exit 1; }; }
lacks() { ! echo "$listing" | grep -E "$1" || { echo "'$1' in: $listing" && exit 1; }; }

compile "signature = 'i64(i64,i64)', code = 'crc32 %0, %2', constraints = '=r,0,rm'" "sum = f(sum, words[i])"
has 'crc32 r.*qword ptr \['
lacks 'call|rsp'

compile "signature = 'i64(i64,i64)', code = 'btc %0, %2', constraints = '=r,0,ri'" "sum = f(sum + i, 5)"
has 'btc r.*, (0x)?5'

compile "signature = 'bool(i64,i64)', code = 'bt %1, %2', constraints = '=@ccc,r,r'" "if f(words[i], i) then error() end"
has 'bt r'
lacks 'set[a-z]+ |test '
