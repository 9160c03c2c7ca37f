#!/bin/bash
# usage: reports.sh LIMB
# What --profile, --stats, --dump and --perf-map write. Each profile has one thing in it that takes nearly all the time.
set -u
limb=$(realpath "$1")
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cp "$(dirname "$0")/profiled.lua" "$folder"
cd "$folder" || exit
unset LIMB_OPTIONS
failures=0

# expect PATTERN TEXT
expect() {
  grep -qaE -- "$1" <<<"$2" && return
  printf 'nothing matches %s in:\n%s\n' "$1" "$2"
  failures=$((failures + 1))
}

folded() { "$limb" -E --profile=stacks "$@" && cat stacks; }

main='^main chunk \(profiled.lua\);'
arithmetic="$main"'lua \(profiled.lua:10\);arithmetic \(profiled.lua:2\);profiled.lua:3'
expect "$arithmetic"' \[compiled\] [0-9]+$' "$(folded profiled.lua lua)"
expect "$arithmetic"' \[interpreted\] [0-9]+$' "$(folded --jit=off profiled.lua lua)"
expect "$arithmetic"' \[compiled\] [0-9]+$' "$(folded --jit=baseline profiled.lua lua)"
for mode in off eager baseline; do
  expect "$main"'c \(profiled.lua:11\);find \(C\);profiled.lua:11 \[C\]' "$(folded --jit=$mode profiled.lua c)"
  expect 'collectgarbage \(C\);profiled.lua:12 \[GC\]' "$(folded --jit=$mode profiled.lua gc)"
  expect 'profiled.lua:13' "$(folded --jit=$mode profiled.lua errors)"
done
expect "^main chunk \(profiled.lua\);main chunk \(<b>&'\", [^;]*\);[^;]* [0-9]+$" "$(LC_ALL=C folded profiled.lua odd_name | LC_ALL=C tr -cd '\0-\177')"

echo kept >kept.txt
expect 'a script cannot name a file' "$("$limb" -E -e 'print(pcall(require "limb.jit".set, "--profile=kept.txt"))')"
expect '^kept$' "$(cat kept.txt)"

summary=$("$limb" -E --profile -e 'arg[1] = "lua" loadfile "profiled.lua" "lua" os.exit(0)' 2>&1)
expect '^profile: [1-9][0-9]* ms of CPU time: compiled [1-9]' "$summary"
expect '% .* arithmetic \(profiled.lua:2\)$' "$summary"
expect '% .* profiled.lua:3$' "$summary"

"$limb" -E --profile=graph.svg profiled.lua odd_name
expect '^$' "$(xmllint --noout graph.svg 2>&1 | head -1)"
expect '<title>main chunk \(&#60;b&#62;&#38;&#39;&#34;; \?+é\): [0-9]+ ms' "$(cat graph.svg)"
"$limb" -E --profile=empty.svg -e ''
expect '^$' "$(xmllint --noout empty.svg 2>&1 | head -1)"
expect 'a file that can be written' "$("$limb" -E --profile=missing/stacks -e '' 2>&1)"

changing='local t = {} for i = 1, 1e5 do t[i] = i < 99990 and i or 0.5 end
  for _, x in ipairs(t) do t.sum = x + 1 end'
expect '[0-9]+  \(command line\):2 \([a-z ]+\)$' "$("$limb" -E --stats -e "$changing" 2>&1)"
expect '^\{"traces":[1-9].*"aborts":.*"exits":.*"code_bytes":.*"compile_us":[0-9].*\}$' "$("$limb" -E --stats=json -e "$changing" 2>&1)"
dump=$("$limb" -E --dump=trace,dag,legal,asm -e "$changing" 2>&1)
for stage in bytecode dag legal asm; do expect "^---- trace 1 at \(command line\):1: $stage$" "$dump"; done
expect 'GETTABUP .*:2 _ENV "ipairs"$' "$("$limb" -E --jit=baseline --dump=functions -e "$changing" 2>&1)"
expect 'CALL .*:1 tostring$' "$("$limb" -E --dump=trace -e 'for i = 1, 1e4 do tostring(i) end' 2>&1)"
expect ':1 \(the loop ended\)$' "$("$limb" -E --stats -e 'for _ = 1, 1e4 do for _ = 1, 2 do end end' 2>&1)"
expect ':1 \(the function is too long\)$' "$("$limb" -E --jit=baseline --stats -e 'load(("x = 1 "):rep(5000))()' 2>&1)"

"$limb" -E --perf-map -e "$changing" &
process=$!
wait
expect '^[0-9a-f]+ [0-9a-f]+ trace 1 at \(command line\):1$' "$(cat "/tmp/perf-$process.map")"
rm -f "/tmp/perf-$process.map"

[ "$failures" = 0 ]
