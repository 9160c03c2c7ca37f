-- Gives each of the collector's work lists more than it has room for, and checks what every collection leaves.
-- `collect` is the host's, and does some kind of collection.
local COUNT = 150
local function weak(mode) return setmetatable({}, {__mode = mode}) end

local old, large, wide, chain = {}, {}, {}, nil
local values, keys, both, cleared, changed, getters, strong_keys = {}, {}, {}, {}, {}, {}, {}
local finalized = 0
local Finalized = {__gc = function(object) finalized = finalized + object.part[1] end}
for i = 1, COUNT do old[i] = {} end
for i = 1, COUNT * 40 do large[i] = false end
collectgarbage()

local first_key = {}
local link_key = first_key
for i = 1, COUNT do
  old[i].child = {i}
  large[i * 40] = {i}
  chain = {{i}, {i}, chain, {i}}
  wide[i] = setmetatable({{i}}, {__mode = "k"})
  strong_keys[i] = {}

  values[i] = weak "v"
  values[i][1], values[i].kept, values[i].text = {}, old[i].child, "text" .. i
  both[i] = weak "kv"
  both[i][{}], both[i][strong_keys[i]], both[i]["name" .. i] = 1, old[i], {}

  -- Each key is reachable only through the entry of the one before it.
  keys[i] = weak "k"
  local next_key = {i}
  keys[i][link_key], keys[i][{}], link_key = next_key, {}, next_key

  local dropped = {}
  cleared[i] = {[dropped] = 1, [strong_keys[i]] = 2, last = 3}
  cleared[i][dropped], cleared[i][strong_keys[i]] = nil, nil

  changed[i] = weak "v"
  changed[i][1] = strong_keys[i]

  coroutine.wrap(function()
    local captured = {i}
    getters[i] = function() return captured[1] end
    coroutine.yield()
  end)()
  setmetatable({part = {i}}, Finalized)
end
link_key = nil

for round = 1, 6 do
  collect()
  for i = round, COUNT, 6 do
    cleared[i][strong_keys[i]] = {i}
    getmetatable(changed[i]).__mode = nil
  end
end
strong_keys = setmetatable(strong_keys, {__mode = "v"})
collectgarbage()
collect()
collectgarbage()

local function count(t)
  local n = 0
  for _ in pairs(t) do n = n + 1 end
  return n
end

local key = first_key
for i = 1, COUNT do
  assert(old[i].child[1] == i and large[i * 40][1] == i and wide[i][1][1] == i and getters[i]() == i)
  assert(values[i][1] == nil and values[i].kept == old[i].child and values[i].text == "text" .. i)
  assert(count(both[i]) == 1 and both[i][strong_keys[i]] == old[i])
  key = keys[i][key]
  assert(key[1] == i and count(keys[i]) == 1)
  assert(count(cleared[i]) == 2 and next(cleared[i]) == strong_keys[i] and cleared[i][strong_keys[i]][1] == i)
  assert(changed[i][1] == strong_keys[i])
  assert(chain[1][1] == COUNT + 1 - i and chain[4][1] == chain[2][1])
  chain = chain[3]
end
assert(finalized == COUNT * (COUNT + 1) // 2)
