-- Finalizers keep pace with a program that has a small heap, and `step` reports what it does in Lua.

-- The most objects that were made and not yet finalized, while the last `kept` of them stay in use.
local function backlog(kept, make)
  collectgarbage()
  collectgarbage()
  local waiting, most, recent = 0, 0, {}
  local Handle = {__gc = function() waiting = waiting - 1 end}
  for i = 1, 6000 do
    recent[i % kept + 1] = make(Handle)
    waiting = waiting + 1
    most = math.max(most, waiting)
  end
  return most
end

local function newTable(Handle) return setmetatable({}, Handle) end
local function amidGarbage(Handle) return setmetatable({}, Handle), ("x"):rep(2000) end

for _, mode in ipairs {"incremental", "generational"} do
  collectgarbage(mode)
  assert(backlog(1, newTable) < 1000, mode)
  assert(backlog(10, newTable) < 1000, mode)
  assert(backlog(1, amidGarbage) < 300, mode)
end

collectgarbage "generational"
collectgarbage()
assert(collectgarbage "step" == false and collectgarbage("step", 0) == false)
assert(collectgarbage("step", 1) == false and collectgarbage("step", 1 << 20) == false)

-- While the heap keeps growing, a step is a whole cycle.
local growing, ended_cycles = {}, 0
for round = 1, 5 do
  growing[round] = ("x"):rep(1 << 20 << round)
  if collectgarbage "step" then ended_cycles = ended_cycles + 1 end
end
assert(ended_cycles > 0 and collectgarbage "step" == false)
growing = nil

-- Building a long string leaves only the string, also while the collector is stopped.
collectgarbage "incremental"
local piece, pieces = ("x"):rep(1000), {}
for i = 1, 200 do pieces[i] = piece end
local text = table.concat(pieces)
collectgarbage()
collectgarbage "stop"
local before = collectgarbage "count"
local result = text:gsub(".", function() end, 10):gsub("x+", function(all) return all end)
local formatted = ("%s%s"):format(text, setmetatable({}, {__tostring = function() return text end}))
assert(#result == #text and #formatted == 2 * #text)
assert((collectgarbage "count" - before) * 1024 < 5.5 * #text)
collectgarbage "restart"
