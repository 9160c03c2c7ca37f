-- A large program compiles next to nothing while its profile is flat, and its hot part once it has one.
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

do -- Code that is loaded and never run does not make a program large.
  assert(load(("x = x + 1 "):rep(20000)))
  local few, n = {}, 1
  for i = 1, 30 do few[i] = branchy(i) end
  for i = 1, 1500000 do n = few[i % #few + 1](n) end
  assert(jit.stats().traces >= #few, "a small program beside a large library is not compiled")
  jit.flush()
end

local functions = {}
for i = 1, 1000 do functions[i] = branchy(i) end

local function run(rounds, spread)
  local before, n = jit.stats(), 1
  for i = 1, rounds do n = functions[i % spread + 1](n) end
  local after = jit.stats()
  return after.traces - before.traces, after.exits - before.exits
end

assert(run(300000, #functions) < 100, "a flat profile is compiled")
run(2000000, 2)
local traces, exits = run(200000, 2)
assert(traces == 0 and exits < 200, "a hot spot is not compiled")

jit.flush()
assert(load(("x = x + 1 "):rep(20000)))
local product, before = require("limb.int").u256(3), jit.stats().traces
for _ = 1, 5000 do product = product * product + 1 end
assert(jit.stats().traces > before, "wide arithmetic waits as long as plain Lua does")
