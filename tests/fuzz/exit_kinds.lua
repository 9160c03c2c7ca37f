-- usage: lua5.4 exit_kinds.lua LIMB FIRST_SEED COUNT
-- The generated programs take an exit of each kind, with no stress to force one, and get a side trace from each kind
-- that can have one.
package.path = arg[0]:gsub("[^/]*$", "?.lua;", 1) .. package.path
local generator = require "generator"
local runner = require "runner"

-- The engine answers these by compiling again, or by leaving the work to the interpreter.
local HAS_NO_SIDE_TRACE = { guess = true, ["stale loop"] = true, ["stack size"] = true, interrupt = true, ["count hook"] = true }

local missing = {}
for kind in runner.read_file(runner.FOLDER .. "/../../src/jit/code/position.h"):match "kExitKinds%[%] = (%b{})":gmatch '"(.-)"' do
  missing["an exit: " .. kind] = true
  missing["a side trace: " .. kind] = not HAS_NO_SIDE_TRACE[kind] or nil
end
assert(missing["a side trace: branch"], "the table of exit kinds was not understood")

local function note(event, seed)
  if missing[event] then print(("seed %d has %s"):format(seed, event)) end
  missing[event] = nil
end

local function observe(seed, mode)
  local command = ("LIMB_HASH_SEED=%d %s -E --jit=%s --max-work=3000000 --dump=exits,trace -eCOMPILED=1"):format(seed, runner.quote(arg[1]), mode)
  local dump = runner.run(command, generator.make_case(seed).source(), 120).text
  for title, kind in dump:gmatch "%-%-%-%- (%a+) [^\n]* %(([%a ]+)%)" do
    note((title == "exit" and "an exit: " or "a side trace: ") .. kind, seed)
  end
end

local first = tonumber(arg[2])
for seed = first, first + tonumber(arg[3]) - 1 do
  if next(missing) then observe(seed, "on") observe(seed, "eager") end
  if missing["an exit: count hook"] then observe(seed, [[eager -e 'debug.sethook(os.clock, "", 500)']]) end
end
for event in pairs(missing) do print("no program has " .. event) end
os.exit(next(missing) == nil, true)
