-- A flat profile gets the function tier and few traces, and a spot that then takes the time gets its traces.
local jit = require "limb.jit"

local function branchy(seed)
  local source = [[
    local step = ...
    return function(n)
      for i = 1, 3 do
        if (n + i) % 3 == 0 then n = step(n) elseif n % 5 == 1 then n = n + #tostring(i) else n = n // 2 end
      end
      return n % 1000 + ]]
  return assert(load(source .. seed .. " end"))(function(n) return n * 3 + 1 end)
end

local function run(functions, rounds, spread)
  local before, n = jit.stats(), 1
  for i = 1, rounds do n = functions[i % spread + 1](n) end
  local after = jit.stats()
  for name, value in pairs(before) do after[name] = after[name] - value end
  return after
end

local function make(count)
  local functions = {}
  for i = 1, count do functions[i] = branchy(i) end
  return functions
end

assert(load(("x = x + 1 "):rep(20000)))
assert(run(make(10), 20000, 10).traces >= 10, "code that is only loaded keeps other code from being compiled")

local functions = make(600)
local flat = run(functions, 600 * 400, 600)
assert(flat.functions >= 500, "warm functions stay interpreted")
assert(flat.traces < 600, "a flat profile is traced all over")

run(functions, 2000000, 2)
local focused = run(functions, 200000, 2)
assert(focused.traces == 0 and focused.exits < 200, "a hot spot has not settled")

local product, before = require("limb.int").u256(3), jit.stats().traces
for _ = 1, 20000 do product = product * product + 1 end
assert(jit.stats().traces > before, "wide arithmetic waits as long as plain Lua does")
