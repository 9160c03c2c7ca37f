#!/bin/bash
# usage: command_line.sh LIMB COMPILES
# The command's options, environment, prompt, errors and exit codes. COMPILES is 1 where Limb has a compiler, or else 0.
set -u
limb=$(realpath "$1")
compiles=$2
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder" || exit
unset "${!LUA_@}" LIMB_OPTIONS
failures=0

# expect STATUS TEXT ARG...: the command exits with STATUS, and TEXT is in its output or its errors.
expect() {
  local status=$1 text=$2 output
  shift 2
  output=$("$limb" "$@" 2>&1)
  local actual=$?
  [[ $actual == "$status" && $output == *"$text"* ]] && return
  printf 'limb %s\nshould exit with %s and print: %s\nbut exits with %s and prints: %s\n' "$*" "$status" "$text" "$actual" "$output"
  failures=$((failures + 1))
}

echo 'print(#arg, arg[0], arg[-1], ...)' >arguments.lua
printf '\nx = = 1\n' >syntax.lua
printf '\n\nlocal t\nt.x = 1\n' >failing.lua
echo 'return {answer = 42}' >module-v2.lua

expect 0 'Lua 5.4.8 (Limb ' -v
expect 0 'Lua 5.4.8 (Limb ' --version
expect 0 '--jit=' --help
expect 0 'no script' -e 'print "no script"' --
expect 0 'from input' -- <<<'print "from input"'
expect 0 $'2\targuments.lua\t--\t-e\tb' --jit=off -- arguments.lua -e b
expect 0 $'1\t-\t-W\ta' -W - a <arguments.lua
expect 0 '3' <<<'print(1 + 2)'
expect 0 '84' -l module-v2 -lm=module-v2 -e 'x = module.answer' '-eprint(x + m.answer)'
expect 0 'Lua warning: careful' -W -e 'warn "careful"'
LUA_INIT='x = 1' LUA_INIT_5_4='x = 2' expect 0 '2' -e 'print(x)'
LUA_INIT='x = 1' LUA_PATH=nowhere expect 0 $'nil\tnil' -E -e 'print(x, (package.path:find "nowhere"))'
expect 7 '' -e 'os.exit(7)'

expect 1 'cannot open missing.lua' missing.lua
expect 1 'syntax.lua:2: unexpected symbol' syntax.lua
expect 1 $'failing.lua:4: attempt to index a nil value (local \'t\')\nstack traceback:' failing.lua
expect 1 '(error object is a table value)' -e 'error {}'
expect 1 ': described' -e 'error(setmetatable({}, {__tostring = function() return "described" end}))'
expect 1 "unrecognized option '-x'" -x
expect 1 "'-l' needs argument" -l
expect 1 'eager' --jit=sometimes -e ''
expect 1 "bad option '--timeout=soon': --timeout takes a number of seconds" --timeout=soon -e ''
expect 1 'such as 256K' --c-stack=much -e ''
expect 1 'cannot set --c-stack' -e 'require "limb.jit".set "--c-stack=1G"'
for size in '' M -1 1e3 64MB inf; do expect 1 'such as 64M' --max-memory="$size" -e ''; done
expect 1 'at the limit of 1536K' --max-memory=1.5m -e 'x = ("x"):rep(2e6)'
expect 0 $'in ?\n> 1 + 1\n2' --timeout=0.2 -i <<<$'while true do end\n1 + 1'
LIMB_OPTIONS='--cpu=v9' expect 0 "ignoring '--cpu=v9' in LIMB_OPTIONS: --cpu takes v1" -e ''
expect 0 "0 $compiles $compiles" -e 'jit = require "limb.jit" function hot() for _ = 1, 1e3 do end return jit.stats().traces end' \
  -e 'jit.off() cold = hot() jit.on() warm = load(string.dump(hot))() jit.flush()' \
  -e 'io.write(cold, " ", math.min(warm, 1), " ", jit.stats().flushes)'
expect 1 "bad option '--jit=maybe': --jit takes" -e 'require "limb.jit".set "--jit=maybe"'
expect 1 '--unknown' --unknown -e ''

expect 0 $'> 1 + 1, nil\n2\tnil\n> x =\n>> 5\n> error "again"\nstdin:1: again' -i <<<$'1 + 1, nil\nx =\n5\nerror "again"'
expect 0 $'? =6 * 7\n42' -e '_PROMPT = "? "' -i <<<'=6 * 7'

hot='local n = 0 for i = 1, 1e5 do n = n + i end'
expect 0 '"traces":0' --jit=off --stats=json -e "$hot"
LIMB_OPTIONS='--jit=off --stats=json' expect 0 '"traces":0' -e "$hot os.exit(0)"
expect 0 "\"traces\":$compiles" --stats=json -e "$hot"

# Ctrl-C reaches a compiled loop. The shell that popen starts is a child of the command.
# shellcheck disable=SC2016
expect 1 'interrupted!' -e 'local sender = io.popen "sleep 0.2; kill -INT $PPID" while true do end'

[ "$failures" = 0 ]
