-- Code is compiled under a count hook, and stops counting once the hook is long gone.
local jit = require "limb.jit"

local function spent(work, ...)
  local before = jit.stats()
  work(...)
  local after = jit.stats()
  for name, value in pairs(before) do after[name] = after[name] - value end
  return after
end

local function sum(count)
  local total = 0
  for i = 1, count do total = total + i % 7 end
  return total
end

local calls = 0
local function hooked(count, period)
  debug.sethook(function() calls = calls + 1 end, "", period)
  sum(count)
  debug.sethook()
end

sum(10000)
assert(spent(hooked, 1000, 500).flushes == 0, "a brief hook drops all code")
assert(spent(hooked, 100000, 10).flushes == 0, "a hook that is always due drops all code")

calls = 0
local counted = spent(hooked, 3000000, 10000)
assert(calls == 900 and counted.traces > 0, "nothing is compiled under a hook")
assert(counted.exits > calls / 2 and counted.exits < 2 * calls, "the loop does not leave just once for each call of the hook")

assert(spent(sum, 800000000).flushes == 1, "code goes on counting for ever")
