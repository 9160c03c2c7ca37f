-- How often each kind of collection comes, and what it leaves.
local function peakOf(passes, pass)
  collectgarbage()
  local peak = 0
  for i = 1, passes do
    pass(i)
    if i % 100 == 0 then peak = math.max(peak, collectgarbage "count") end
  end
  return peak
end

local garbage
assert(peakOf(5000, function(i) garbage = {i} end) < 2 * collectgarbage "count", "a small heap has a large nursery")

do -- The count goes up by each object, also where free cells are scattered among live ones.
  local kept = {}
  for i = 1, 3000 do kept[i] = {} end
  for i = 1, 3000 do kept[i] = i % 3 == 0 and i % 7 ~= 0 and kept[i] end
  collectgarbage()
  collectgarbage "stop"
  local sizes = {}
  for i = 1, 3000 do
    local before = collectgarbage "count"
    garbage = {}
    sizes[collectgarbage "count" - before] = true
  end
  collectgarbage "restart"
  for size in pairs(sizes) do assert(size > 0 and size < 0.1, "the count jumps") end
end

local by_name = setmetatable({}, {__mode = "v"})
assert(peakOf(500000, function(i) by_name["key" .. i] = {i} end) < 2000, "the keys of dead weak values pile up")
by_name = nil

local recent = {}
assert(peakOf(2000000, function(i) recent[i % 30000 + 1] = "name" .. i end) < 9000, "the set of strings feeds itself")
recent = nil

local world = {}
for i = 1, 100000 do world[i] = {i} end
collectgarbage()

for _, mode in ipairs {"generational", "incremental"} do
  collectgarbage(mode)
  collectgarbage()
  local cache, misses = setmetatable({}, {__mode = "v"}), 0
  for i = 1, 400000 do
    if not cache.result then cache.result, misses = {}, misses + 1 end
    world[1] = {i}
  end
  assert(misses < 10, "young collections empty a weak cache")

  local passes = 0
  cache.result = {}
  while cache.result do world[1], passes = {passes}, passes + 1 end
  assert(passes < 15 * #world, "a weak value waits for too long")
end

-- Counts major cycles, which alone clear an old weak value.
local function cyclesWhile(append)
  local cycles, witness, line = 0, setmetatable({}, {__mode = "v"}), ("x"):rep(100)
  for _ = 1, 2000 do
    if not witness[1] then
      local old = {}
      witness[1], cycles = old, cycles + 1
      collectgarbage()
    end
    append(line)
  end
  return cycles
end
local holder = {text = ("x"):rep(300000)}
assert(cyclesWhile(function(line) holder.text = holder.text .. line end) < 20, "long strings become old garbage")
