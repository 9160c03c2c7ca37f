-- Where compiling keeps losing, the JIT does it less and less, and leaves other code alone.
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

local joins = spent(function()
  local function render() return NAME end
  for request = 1, 20000 do
    local environment = {NAME = request}
    debug.upvaluejoin(render, 1, function() return environment end, 1)
    assert(render() == request and sum(14) == 42)
  end
end)
assert(joins.flushes == 0 and joins.invalidations < 5 and joins.exits < 2000, "joining upvalues loses code")

local edits = spent(function()
  for _ = 1, 50 do load "for _ = 1, 3000 do debug.setlocal(1, 2, 0) end" () end
end)
assert(edits.flushes == 0, "editing one function's loop drops the code of others")

local flushes = spent(function()
  for _ = 1, 3000 do
    sum(1000)
    jit.flush()
  end
end)
assert(flushes.traces < 300, "code that is always flushed is always compiled again")

local hooks = spent(function()
  for _ = 1, 200000 do
    debug.sethook(print, "", 1000)
    debug.sethook()
  end
end)
assert(hooks.exits < 20000 and hooks.aborts < 100, "code that never gets far is always entered")

-- The loop always goes on in a function that raises at its first instruction, so nothing there can be recorded.
local drops = spent(function()
  local function fail(value) return value.field end
  for _ = 1, 200000 do pcall(fail) end
end)
assert(drops.aborts < 100, "a recording that is dropped is tried again at once")

local callbacks = spent(function()
  for round = 1, 5000 do
    local callback = load("return ... + " .. round)
    for value = 1, 600 do assert(callback(value) == value + round) end
  end
end)
assert(callbacks.traces < 1500 and callbacks.exits < 600000, "functions that are soon dropped are all compiled")

-- The budget is spent by now, and a hot loop earns its own traces.
local hot = load "local total = 0 for i = 1, ... do total = total + (i % 3 == 0 and #tostring(i) or 1) end"
hot(2000000)
local late = spent(hot, 200000)
assert(late.traces == 0 and late.exits < 200 and spent(hot, 5000).exits > 0, "a late loop is not compiled")
