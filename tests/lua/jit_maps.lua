-- Dictionaries and traversals, changed while the loops that use them are hot.
local N = 500

local function total(map)
  local sum = 0
  for key, value in pairs(map) do sum = sum + (tonumber(value) or 1) * #tostring(type(key)) end
  return sum
end

do -- counting, with the map rebuilt, emptied and given metamethods on the way
  local counts, missed = { [true] = 0 }, 0
  for i = 1, 4 * N do
    local word = "w" .. i * i % 211
    counts[word] = (counts[word] or 0) + 1
    if i % 97 == 0 then counts[word] = nil end
    if i == 700 then for key in pairs(counts) do counts[key] = nil end end
    if i == 900 then collectgarbage() end
    if i == 1200 then setmetatable(counts, { __index = function() return 100 end }) end
    if i == 1500 then getmetatable(counts).__newindex = function() missed = missed + 1 end end
  end
  print("counts", total(counts), missed)
end

do -- two keys that are sometimes the same, and two names for one map
  local map, sum = { [0.5] = 1 }, 0
  local alias = map
  for i = 1, N do
    local a, b = i % 7 * 1000, i % 5 * 1000
    map[a] = i
    alias[b] = -i
    sum = sum + map[a]
    if i == 300 then alias = { [0.5] = 1 } end
  end
  print("aliases", sum)
end

do -- integer keys that move from the dictionary to the array part
  local list, sum = { [0] = 0 }, 0
  for i = N, 1, -1 do
    list[i] = i
    for key = 0, N, 50 do sum = sum + (list[key] or 1) + (list[key + 0.0] or 1) end
    list[0] = list[0] + 1
  end
  print("moved", sum, #list)
end

do -- young values in an old map
  local map, keys, sum = {}, {}, 0
  for i = 1, 300 do keys[i] = {} map[keys[i]] = false end
  collectgarbage()
  for i = 1, 20 * N do
    local key = keys[i % 300 + 1]
    sum = sum + (map[key] and map[key].n or 0)
    map[key] = { n = i, ("x"):rep(100) }
  end
  print("barrier", sum)
end

do -- one loop over every kind of table
  local holes = { 1, 2, 3, 4, a = 5, b = 6, c = 7 }
  holes[2], holes.b = nil, nil
  local map = { [print] = 1, [2.5] = 2, [false] = 3, x = 4 }
  map[2.5] = nil
  local kinds = { {}, { 1, 2 }, { 1.5 }, { true }, { "a", 2 }, { x = 1, y = 2.5 }, holes, map, { 1, x = 2, [9] = 3 } }
  local sum = 0
  for i = 1, 4 * N do sum = sum + total(kinds[i < N and 6 or i % #kinds + 1]) end
  print("kinds", sum)
end

do -- fields written by name, and cleared, during their traversal
  local sum = 0
  for i = 1, N do
    local record = { a = 1, b = 1, c = 1 }
    for key, value in pairs(record) do
      sum = sum + value
      record.a, record.b, record.c = value + 1, value + 1, value + 1
      if i > 300 and key == "a" then sum = sum + 1 end
    end
    for key in pairs(record) do record[key] = nil end
    sum = sum + (next(record) and 1000 or 0)
  end
  print("written", sum)
end

do -- a computed key that names a field which is also written by name
  local record, names, sum = { x = 0, y = 0 }, { "x", "y", "z" }, 0
  for i = 1, N do
    local name = names[i < 300 and 1 or i % 3 + 1]
    sum = sum + (record[name] or 0)
    record.x = i
    sum = sum + (record[name] or 0)
    record[name] = -i
    sum = sum + record.x
  end
  print("computed", sum)
end

do -- one read of many shapes, among which come inheriting tables, maps and a class that gains the key
  local class, sum = {}, 0
  class.__index = class
  local tables = { { w = 1 }, { a = 1, w = 2 }, { a = 1, b = 1, w = 3.5 }, { b = 1 }, { c = 1, w = false }, { d = 1, w = 6 } }
  local late = { setmetatable({}, class), setmetatable({ w = 8 }, { __index = { w = 9 } }), { [0] = 0, w = 10 }, class }
  for i = 1, 8 * N do
    if i % 600 == 0 then tables[#tables + 1] = table.remove(late) end
    if i == 3000 then class.w = 11 end
    if i == 3400 then tables[9].w = nil end
    local each = tables[i * 7 % 61 % #tables + 1]
    tables[2].w = i
    sum = sum + (each.w or 0)
    tables[2].w = 0
  end
  print("shapes", sum)
end
