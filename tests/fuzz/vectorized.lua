-- usage: limb vectorized.lua FIRST_SEED COUNT
-- Runs the loops of topics/loops.lua interpreted and then compiled, in one process, and compares every element.
package.path = arg[0]:gsub("[^/]*$", "?.lua;", 1) .. package.path
local jit = require "limb.jit"
local Random = require "random"
local topic = require "topics.loops"

local ROUNDS = 48
local environment = setmetatable({ array = require "limb.array" }, { __index = _G })
local set_up = assert(load(topic.PRELUDE, "=prelude", "t", environment))

local function exact(value)
  if value ~= value then return "nan" end
  return math.type(value) == "float" and ("%a"):format(value) or tostring(value)
end

local function note(log, ...)
  for index = 1, select("#", ...) do log[#log + 1] = exact((select(index, ...))) end
end

local function run(source, upset)
  set_up()
  local call = assert(load(("local loop = %s return function(i) return pcall(loop, %s) end"):format(source, topic.ARGUMENTS), "=loop", "t", environment))()
  local log = {}
  for round = 1, ROUNDS do
    if round == ROUNDS - 9 then assert(load("local i = ... " .. upset, "=upset", "t", environment))(round) end
    note(log, call(round))
    for _, name in ipairs(round % 8 == 0 and environment.RowNames or {}) do
      for index = 1, 170 do note(log, environment.Rows[name][index]) end
    end
    note(log, environment.Total.sum, environment.Total.last)
    if round % 16 == 0 and round < ROUNDS then environment.fill_rows(round) end
  end
  return table.concat(log, " ")
end

local first, count, vectorized = tonumber(arg[1]), tonumber(arg[2]), 0
for seed = first, first + count - 1 do
  local random = Random.new(seed)
  local source, upset = topic.loop_function(random), random:pick(topic.UPSETS)
  jit.set "--jit=off"
  local expected = run(source, upset)
  jit.set "--jit=eager"
  jit.flush()
  local before = jit.stats().vectorized_loops
  assert(run(source, upset) == expected, ("seed %d gives another result, with %s: %s"):format(seed, upset, source))
  vectorized = vectorized + math.min(jit.stats().vectorized_loops - before, 1)
end
print(("%d of %d loops were vectorized"):format(vectorized, count))
assert(vectorized >= count // 8, "too few loops were vectorized")
