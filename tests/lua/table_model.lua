-- Random writes to a table, checked against a model that is two plain lists. The keys and values are chosen to cross
-- every change of representation: element kinds, holes, shapes, dictionaries and their rebuilds.
local seed = 20240
local function random(n)
  seed = (seed * 6364136223846793005 + 1442695040888963407)
  return (seed >> 33) % n + 1
end

local function keysOf(size, ...)
  local keys = {}
  for _, make in ipairs {...} do
    for i = 1, size do keys[#keys + 1] = make(i) end
  end
  return keys
end
local function index(i) return i end
local function strided(i) return i * 3 + 2000 end
local function negative(i) return 1 - i end
local function name(i) return "key" .. i end
local function long(i) return ("long"):rep(12) .. i end
local function fraction(i) return i + 0.5 end
local function object() return {} end

local makers = {
  function(i) return i end,
  function(i) return i + 0.25 end,
  function(i) return i % 2 == 0 end,
  function(i) return "value" .. i end,
  function(i) return {i} end,
}

local function verify(t, keys, values)
  local present = 0
  for i, key in ipairs(keys) do
    local value = t[key]
    assert(value == values[i][1] and tostring(value) == tostring(values[i][1]))
    if value ~= nil then present = present + 1 end
  end
  local seen = {}
  for key, value in pairs(t) do
    assert(not seen[key] and t[key] == value)
    seen[key], present = true, present - 1
  end
  assert(present == 0)
  assert((#t == 0 or t[#t] ~= nil) and t[#t + 1] == nil)
end

local function run(keys, steps)
  local t, values = {}, {}
  for i = 1, #keys do values[i] = {} end
  local at, stride, make, nil_share = 0, 1, makers[1], 0
  for step = 1, steps do
    if random(#keys) == 1 then
      at, stride = random(#keys), ({1, 1, 1, -1, 2, 5, 0})[random(7)]
      make, nil_share = makers[random(#makers)], ({0, 0, 1, 5, 10})[random(5)]
    end
    at = stride == 0 and random(#keys) or (at + stride - 1) % #keys + 1
    local value
    if random(10) > nil_share then value = make(step) end
    t[keys[at]], values[at][1] = value, value
    if random(#keys) == 1 then verify(t, keys, values) end
    if step % 1000 == 0 then collectgarbage("step") end
  end
  local visits = 0
  for key in next, t do -- clearing and collecting leave the traversal valid
    t[key], visits = nil, visits + 1
    if visits % 64 == 1 then collectgarbage("step", 10000) end
  end
  for i = 1, #keys do
    if values[i][1] ~= nil then visits = visits - 1 end
  end
  assert(visits == 0 and next(t) == nil)
end

for _, size in ipairs {3, 8, 20, 70, 300, 1500} do
  for _ = 1, size < 100 and 4 or 1 do
    run(keysOf(size, index), 30 * size)
    run(keysOf(size, name), 10 * size)
    run(keysOf(size, index, name), 20 * size)
    run(keysOf(size, index, strided, negative), 20 * size)
    run(keysOf(size, index, name, long, fraction, object), 20 * size)
  end
end
