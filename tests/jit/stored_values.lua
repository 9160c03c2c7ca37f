-- Once they are warm, stores of wide integers and vectors allocate nothing, wherever the values are kept.
local u256, V = require("limb.int").u256, require("limb.simd").f32x4

local list, map, bodies, counters = {}, {}, {}, {}
for index = 1, 100 do
  local count = u256(0)
  list[index], map[index * 1000], bodies[index] = u256(index), u256(index), { position = V(index) }
  counters[index] = function() count = count + 1 end
end
TOTAL = u256(0)

local CASES = {
  elements = function() for index = 1, 100 do list[index] = list[index] * 3 end end,
  entries = function() for index = 1, 100 do map[index * 1000] = map[index * 1000] + 1 end end,
  fields = function() for _, body in ipairs(bodies) do body.position = body.position * 0.5 + 1 end end,
  upvalues = function() for _, counter in ipairs(counters) do counter() end end,
  globals = function() for index = 1, 100 do TOTAL = TOTAL + list[index] end end,
  swaps = function() for index = 1, 99 do list[index], list[index + 1] = list[index + 1], list[index] end end,
}

collectgarbage "stop"
for name, pass in pairs(CASES) do
  for _ = 1, 2000 do pass() end
  local before = collectgarbage "count"
  for _ = 1, 1000 do pass() end
  local bytes_per_store = (collectgarbage "count" - before) * 1024 / 100000
  assert(bytes_per_store < 2, ("%s take %.1f bytes for each store"):format(name, bytes_per_store))
end
